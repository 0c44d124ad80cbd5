"""Hotels near a venue."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NotRequired

from typing_extensions import TypedDict

from maseval_hydra.errors import ToolError, unknown


class Hotel(TypedDict):
    id: str
    name: str
    km: float
    mbps: float
    price: float
    details: NotRequired[dict[str, Any]]


@dataclass
class HotelSearch:
    hotels: list[Hotel] = field(default_factory=list)

    def search(self, max_km: float = 0, min_mbps: float = 0, max_price: float = 0) -> str:
        """List the hotels within these limits; 0 is no limit."""
        return _table(
            hotel
            for hotel in self.hotels
            if hotel["km"] <= (max_km or hotel["km"])
            and hotel["mbps"] >= min_mbps
            and hotel["price"] <= (max_price or hotel["price"])
        )

    def get(self, id: str) -> Hotel:
        """Get one hotel's details."""
        by_id = {hotel["id"]: hotel for hotel in self.hotels}
        if id not in by_id:
            raise ToolError(unknown("hotel", id, by_id))
        return by_id[id]

    def get_all(self) -> str:
        """List every hotel, with its distance, wifi speed and price."""
        return _table(self.hotels)


def _table(hotels: Iterable[Hotel]) -> str:
    rows = ["{id},{name},{km:g},{mbps:g},{price:g}".format(**hotel) for hotel in hotels]
    return "\n".join(["id,name,km,mbps,price", *rows]) if rows else "No hotel fits."
