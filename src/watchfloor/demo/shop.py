"""The files of the demo's shop before any agent touches them, and the edits that the agents make."""

from typing import NamedTuple


class Rewrite(NamedTuple):
    """One edit: in the file at `path`, the text `old` becomes `new`."""

    path: str
    old: str
    new: str


FILES = {
    "shop/cart.py": '''"""What a cart costs."""

from shop.prices import price_of


def total(prices):
    """The sum of the prices, in whole cents."""
    return sum(round(price, 2) for price in prices)


def amount_due(cart):
    return total(price_of(item) for item in cart.items)
''',
    "tests/test_refunds.py": """from shop.refunds import refund


def test_partial_refund():
    assert refund(order="A-17", amount=5).status == "accepted"
""",
    "CHANGELOG.md": "# Changes\n\n## Unreleased\n\n- Coupons can be stacked.\n",
}

STEPS = ("parse", "check", "apply", "store", "report")
_STUB = '\n\ndef {0}(request):\n    raise NotImplementedError("{0}")\n'
STUBS = "import json\n" + "".join(map(_STUB.format, STEPS))
"""A module with a function to fill in for each step."""

MONEY = '''"""Amounts of money."""

from decimal import ROUND_HALF_EVEN, Decimal

CENT = Decimal("0.01")


def to_cents(amount: Decimal) -> Decimal:
    return amount.quantize(CENT, ROUND_HALF_EVEN)
'''

ROUND_ONCE = Rewrite(
    "shop/cart.py",
    "    return sum(round(price, 2) for price in prices)",
    "    exact = sum(Decimal(str(price)) for price in prices)\n    return round(exact, 2)",
)
ADD_IMPORTS = Rewrite(
    "shop/cart.py",
    "from shop.prices",
    "from decimal import Decimal\n\nfrom shop.money import to_cents\nfrom shop.prices",
)
# It rewrites a line of the first edit, so the net diff is smaller than the edits.
USE_CENTS = Rewrite("shop/cart.py", "round(exact, 2)", "to_cents(exact)")
NOTE_THE_FIX = Rewrite("CHANGELOG.md", "stacked.\n", "stacked.\n- A cart's total is rounded once, at the end.\n")
TAKE_GIFT_CARD = Rewrite(
    "shop/cart.py",
    "    return total(price_of(item) for item in cart.items)",
    "    return total(price_of(item) for item in cart.items) - cart.gift_card.balance",
)

# What its tests print.
FAILING = """.F..........                                              [100%]
___________________________ test_rounding ___________________________
>       assert total([0.105, 0.105]) == Decimal("0.21")
E       AssertionError: assert Decimal('0.22') == Decimal('0.21')
FAILED tests/test_cart.py::test_rounding
1 failed, 11 passed in 0.84s"""
PASSING = "............                                              [100%]\n12 passed in 0.79s"
