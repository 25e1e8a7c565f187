"""Latitude and longitude in a table."""

from antnet.files.tables import Row

COORDINATE_ALIASES = {
    **dict.fromkeys(["decimallatitude", "lat"], "latitude"),
    **dict.fromkeys(["decimallongitude", "lon", "long", "lng"], "longitude"),
}


def coordinates_of(row: Row) -> tuple[float, float] | None:
    """In degrees, or None if the row lacks either."""
    latitude, longitude = row.number("latitude"), row.number("longitude")
    for column, degrees, limit in (("latitude", latitude, 90), ("longitude", longitude, 180)):
        if degrees is not None and abs(degrees) > limit:
            fit_if_swapped = abs(latitude or 0) <= 180 and abs(longitude or 0) <= 90
            hint = "are latitude and longitude swapped" if fit_if_swapped else "is it in degrees"
            raise row.error(
                f"the {column} {row[column]} is not between -{limit} and {limit} ({hint}?)"
            )
    return None if latitude is None or longitude is None else (latitude, longitude)
