"""The one exception that antnet raises on purpose."""


class AntnetError(Exception):
    """Something that the user can put right. The message gives the cause and the remedy."""
