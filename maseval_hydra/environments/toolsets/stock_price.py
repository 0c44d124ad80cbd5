"""Share prices that stand still."""

from dataclasses import dataclass, field

from maseval_hydra.errors import ToolError, unknown


@dataclass
class StockPrice:
    prices: dict[str, float] = field(default_factory=dict)

    def get(self, symbol: str) -> dict[str, object]:
        """Get today's price of one share, in dollars."""
        if (symbol := symbol.strip().upper()) not in self.prices:
            raise ToolError(unknown("symbol", symbol, self.prices))
        return {"symbol": symbol, "price": self.prices[symbol]}
