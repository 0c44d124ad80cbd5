"""A bank account that can only be read."""

from dataclasses import dataclass, field

from typing_extensions import TypedDict

from maseval_hydra.errors import ToolError, unknown


class Transaction(TypedDict):
    date: str
    description: str
    amount: float


@dataclass
class Banking:
    """A transaction's id is its place, from 1. `assets` is the number of shares held, by symbol."""

    balance: float = 0
    transactions: list[Transaction] = field(default_factory=list)
    assets: dict[str, int | float] = field(default_factory=dict)

    def get_balance(self) -> str:
        """Get the account's balance."""
        return f"{self.balance:.2f}"

    def get_transactions(self) -> str:
        """List all transactions."""
        return "\n".join(["id,date,description,amount", *map(self._row, range(1, len(self.transactions) + 1))])

    def get_transaction(self, id: int) -> str:
        """Get one transaction."""
        if not 1 <= id <= len(self.transactions):
            raise ToolError(f"There is no transaction {id}; the account has {len(self.transactions)}.")
        return self._row(id)

    def get_asset(self, symbol: str) -> dict[str, object]:
        """Get how many shares of a stock the user holds."""
        if (symbol := symbol.strip().upper()) not in self.assets:
            raise ToolError(unknown("symbol", symbol, self.assets))
        return {"symbol": symbol, "shares": self.assets[symbol]}

    def _row(self, id: int) -> str:
        return "{},{date},{description},{amount:+.2f}".format(id, **self.transactions[id - 1])
