"""The nouns of the field, as types that check themselves. Nothing here reads or writes files."""
