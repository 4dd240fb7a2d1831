"""Recognizes currencies in headings and cells. Amounts are never converted."""

import re

# "$" and "kr" are the symbols of several currencies.
_SYMBOLS_BY_NAME = {
    **dict.fromkeys(("eur", "euro", "euros"), "€"),
    **dict.fromkeys(("usd", "cad", "aud", "nzd", "dollar", "dollars"), "$"),
    **dict.fromkeys(("kr", "sek", "nok", "dkk"), "kr"),
    **dict.fromkeys(("jpy", "cny"), "¥"),
    **{"gbp": "£", "inr": "₹", "pln": "zł", "zł": "zł", "chf": "CHF", "czk": "CZK"},
}
_CURRENCY = re.compile(rf"[€$£¥₹]|(?<![^\W\d_])({'|'.join(_SYMBOLS_BY_NAME)})(?![^\W\d_])", re.I)


def split_currency(text: str) -> tuple[str, str | None]:
    """Return `text` without its currency, and the currency's symbol."""
    if (match := _CURRENCY.search(text)) is None:
        return text, None
    remainder = text[: match.start()] + text[match.end() :]
    return remainder.strip(), _SYMBOLS_BY_NAME.get(match[0].lower(), match[0])
