"""What a model has to beat, and what none can. Each gives a score for every species at a site."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestClassifier

from antnet.arrays import Floats, Integers
from antnet.console import track
from antnet.geo.data.occurrences import Records
from antnet.geo.data.places import Places, kilometres
from antnet.geo.metrics import Scorer
from antnet.photos.decode import on_all_cores

NEIGHBOURS = 200
TREES, SMALLEST_LEAF = 20, 20


def frequency(known: Records) -> Scorer:
    return lambda sites: np.tile(known.frequency.astype(np.float32), (len(sites), 1))


def nearest_neighbours(known: Records, places: Places) -> Scorer:
    """The records of the nearest sites, each weighted by 1 / (1 + km)."""
    tree, matrix = KDTree(known.sites.directions[known.occupied]), known.matrix[known.occupied]
    count = min(NEIGHBOURS, tree.n)

    def score(sites: Integers) -> Floats:
        chords, nearest = tree.query(places.directions[sites], range(1, count + 1))
        weights = 1 / (1 + kilometres(chords.ravel()))
        starts = np.arange(len(sites) + 1) * count
        by_site = csr_array((weights, nearest.ravel(), starts), (len(sites), tree.n))
        return np.asarray((by_site @ matrix).toarray())

    return score


def random_forest(known: Records, known_points: Floats, places: Places, points: Floats) -> Scorer:
    """On the coordinates, and each layer's value at the site."""
    features = np.c_[known.sites.degrees, known_points][known.site].astype(np.float32)
    asked = np.c_[places.degrees, points].astype(np.float32)

    def grow(seed: int) -> csr_array:
        # A tree holds a dense row of species for each node, so it is dropped as soon as it is read.
        forest = RandomForestClassifier(1, min_samples_leaf=SMALLEST_LEAF, random_state=seed)
        [tree] = forest.fit(features, known.species).estimators_
        return csr_array(tree.tree_.value[:, 0])[tree.apply(asked)]

    votes: csr_array = sum(track(on_all_cores(grow, range(TREES), ahead=1), "random forest", TREES))
    present = np.flatnonzero(known.frequency)

    def score(sites: Integers) -> Floats:
        scores = np.zeros((len(sites), known.species_count))
        scores[:, present] = votes[sites].toarray()
        return scores

    return score


def best_attainable(tested: Records) -> Scorer:
    """It knows each site's records, but one list has to serve them all."""
    return lambda sites: tested.matrix[sites].toarray()
