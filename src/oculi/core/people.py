"""Whether a name, id or date of birth, as someone wrote it, can be that of a file's patient."""

import datetime
import hashlib
import re
import unicodedata

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*"
_DATE = re.compile(
    r"(?<![\w-])(?:"
    r"\d{4}[-/. ]\d\d?[-/. ]\d\d?"
    r"|\d\d?[-/. ]\d\d?[-/. ](?:\d\d){1,2}"
    rf"|\d\d?(?:st|nd|rd|th)?[-/. ]*{_MONTH}[-/., ]*(?:\d\d){{1,2}}"
    rf"|{_MONTH}[. ]+\d\d?(?:st|nd|rd|th)?[, ]+\d{{4}}"
    r")(?![\w-])",
    re.IGNORECASE,
)
_DATE_ORDERS = ("%Y%m%d", "%d%m%Y", "%m%d%Y", "%d%m%y", "%m%d%y")


def is_same_name(first: str, second: str) -> bool:
    """Whether one name holds the other, in any order, case or accents. `=` parts its spellings.

    >>> is_same_name("Zoë Müller", "MULLER, Z."), is_same_name("Zoë Müller", "Hans Müller")
    (True, False)
    >>> is_same_name("Tarou Yamada=山田 太郎", "山田太郎")
    True
    """
    return any(
        _holds(_words(one), _words(other)) or _holds(_words(other), _words(one))
        for one in first.split("=")
        for other in second.split("=")
    )


def is_same_reference(reference: str, *, patient: str | None, born: str | None) -> bool:
    """Whether an id, a date of birth or both fit what is known. What is None fits anything.

    A date fits if any order of its day and month gives `born`, which is written YYYY-MM-DD.

    >>> is_same_reference("MRN 4711, 29/02/1980", patient="MRN-4711", born="1980-02-29")
    True
    >>> is_same_reference("1 March 1980", patient="MRN-4711", born="1980-02-29")
    False
    """
    if patient and _words(reference) == _words(patient):
        return True
    if born and reference in _as_digits(born):
        return True
    date = _DATE.search(reference)
    if date and born and not _can_mean(date[0], born):
        return False
    rest = _DATE.sub(" ", reference, count=1)
    has_id = date is None or any(letter.isdigit() for letter in rest)
    return not (has_id and patient) or _quotes(rest, patient or "")


def holds_date(text: str) -> bool:
    """Whether this may be a date of birth and not an id.

    >>> holds_date("born 29.2.80"), holds_date("MRN-4711")
    (True, False)
    """
    return _DATE.search(text) is not None


def check_digits(name: str | None, born: str | None) -> str | None:
    """Four digits that differ between two people's files, and are too few to identify either.

    >>> check_digits("MÜLLER, Zoë", "1980-02-29") == check_digits("Zoe Muller", "1980-02-29")
    True
    """
    if not (name or born):
        return None
    first_spelling = (name or "").split("=")[0]
    person = ascii((sorted(_words(first_spelling)), born))
    return hashlib.sha256(person.encode()).hexdigest()[:4]


def _words(text: str) -> list[str]:
    """In lower case, without Latin accents, apostrophes or punctuation."""
    plain = re.sub("[\u0300-\u036f'\u2019]", "", unicodedata.normalize("NFKD", text).casefold())
    spaced = (letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in plain)
    return unicodedata.normalize("NFC", "".join(spaced)).split()


def _holds(full: list[str], short: list[str]) -> bool:
    """Each word of `short` is a word of `full`, or the initial of one, and not all are initials."""
    if "".join(short) in ("".join(full), "".join(reversed(full))):  # as East Asian names are typed
        return bool(short)
    unused = list(full)
    for word in sorted(short, key=len, reverse=True):
        is_initial = len(word) == 1 and word.isascii() and word.isalpha()
        fitting = [other for other in unused if word == (other[0] if is_initial else other)]
        if not fitting:
            return False
        unused.remove(fitting[0])
    return any(word in full for word in short)


def _quotes(text: str, patient: str) -> bool:
    """Whether the text is this id, with at most some words such as "ID" or "born" around it."""
    numbers = [re.findall(r"\d+", written) for written in (text, patient)]
    if not numbers[1]:
        return _words(text) == _words(patient)
    is_same_number = "".join(numbers[0]) == "".join(numbers[1])
    return is_same_number and "".join(_words(patient)) in "".join(_words(text))


def _as_digits(born: str) -> set[str]:
    day = datetime.date.fromisoformat(born)
    return {day.strftime(order) for order in _DATE_ORDERS}


def _can_mean(written: str, born: str) -> bool:
    numbers = re.findall(r"\d+", written)
    month = re.search(_MONTH, written, re.IGNORECASE)
    if month is None:
        return "".join(number.zfill(2) for number in numbers) in _as_digits(born)
    day = datetime.date.fromisoformat(born)
    day_of_month, year = numbers
    is_same_month = month[0].casefold().startswith(_MONTHS[day.month - 1])
    return is_same_month and int(day_of_month) == day.day and str(day.year).endswith(year)
