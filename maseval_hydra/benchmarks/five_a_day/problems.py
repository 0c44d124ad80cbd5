"""Twenty dynamic-programming problems. A docstring is what the agent is told, and the function is the worked solution.

The names of the arguments choose the inputs; see `programs.INPUTS`.
"""


def cheapest_crossing(values: list[int]) -> int:
    """the least total of the values that you land on, if you start before the list, move 1 or 2 places at a time, and
    end beyond it"""
    before = last = 0
    for value in values:
        before, last = last, value + min(before, last)
    return min(before, last)


def ring_harvest(values: list[int]) -> int:
    """the largest sum of values of which no two are neighbours, where the first and the last are neighbours too (a lone
    value may be taken)"""
    best = values[0]
    for row in (values[1:], values[:-1]):
        before = last = 0
        for value in row:
            before, last = last, max(last, before + value)
        best = max(best, last)
    return best


def best_shifts(values: list[int]) -> int:
    """the largest sum of values that can be taken without taking three in a row"""
    rested = one = two = 0
    for value in values:
        rested, one, two = max(rested, one, two), rested + value, one + value
    return max(rested, one, two)


def trade_and_rest(values: list[int]) -> int:
    """the most profit from buying and selling at these daily prices, holding at most one share, and never buying on the
    day after a sale"""
    holding, sold, free = -values[0], 0, 0
    for price in values:
        holding, sold, free = max(holding, free - price), holding + price, max(free, sold)
    return max(sold, free)


def two_trades(values: list[int]) -> int:
    """the most profit from buying and selling one share at most twice at these daily prices, one trade at a time"""
    first_buy = second_buy = -values[0]
    first_sale = second_sale = 0
    for price in values:
        first_buy, first_sale = max(first_buy, -price), max(first_sale, first_buy + price)
        second_buy, second_sale = max(second_buy, first_sale - price), max(second_sale, second_buy + price)
    return second_sale


def longest_zigzag(values: list[int]) -> int:
    """the length of the longest subsequence that goes strictly up and down by turns, starting either way"""
    up = down = 1
    for i in range(1, len(values)):
        up, down = down + 1 if values[i] > values[i - 1] else up, up + 1 if values[i] < values[i - 1] else down
    return max(up, down)


def best_multiple_of_three(values: list[int]) -> int:
    """the largest sum of some of the values (or none) that is a multiple of 3"""
    best = [0, 0, 0]
    for value in values:
        for total in [total + value for total in best]:
            best[total % 3] = max(best[total % 3], total)
    return best[0]


def best_stretch(changes: list[int]) -> int:
    """the largest sum of one or more consecutive items, which may be negative"""
    best = ending = changes[0]
    for change in changes[1:]:
        ending = change + max(ending, 0)
        best = max(best, ending)
    return best


def best_stretch_but_one(changes: list[int]) -> int:
    """the largest sum of one or more consecutive items, which may be negative; from two or more, one may be dropped"""
    best = whole = cut = changes[0]
    for change in changes[1:]:
        whole, cut = change + max(whole, 0), max(cut + change, whole)
        best = max(best, whole, cut)
    return best


def best_alternating_sum(changes: list[int]) -> int:
    """the largest a - b + c - d ... over all subsequences a, b, c, d ... of the items, which may be negative (the empty
    one gives 0)"""
    even, odd = 0, changes[0]
    for change in changes[1:]:
        even, odd = max(even, odd - change), max(odd, even + change)
    return max(even, odd)


def longest_rise(items: list[int]) -> int:
    """the length of the longest strictly increasing subsequence"""
    ending: list[int] = []
    for item in items:
        ending.append(1 + max((length for i, length in enumerate(ending) if items[i] < item), default=0))
    return max(ending)


def heaviest_rise(items: list[int]) -> int:
    """the largest sum of a strictly increasing subsequence"""
    ending: list[int] = []
    for item in items:
        ending.append(item + max((total for i, total in enumerate(ending) if items[i] < item), default=0))
    return max(ending)


def winning_margin(items: list[int]) -> int:
    """the first player's total minus the second's, if they take turns to take an item from either end and both play
    their best"""
    margins = list(items)
    for gap in range(1, len(items)):
        margins = [max(items[i] - margins[i + 1], items[i + gap] - margins[i]) for i in range(len(items) - gap)]
    return margins[0]


def fewest_coins(coins: list[int], amount: int) -> int:
    """the fewest coins that make the amount, using each of these different values any number of times, or -1"""
    fewest = [0]
    for total in range(1, amount + 1):
        fewest.append(1 + min((fewest[total - coin] for coin in coins if coin <= total), default=amount))
    return fewest[amount] if fewest[amount] <= amount else -1


def ways_to_pay(coins: list[int], amount: int) -> int:
    """the number of ways to make the amount from these different values, repeats allowed, ignoring order"""
    ways = [1] + [0] * amount
    for coin in coins:
        for total in range(coin, amount + 1):
            ways[total] += ways[total - coin]
    return ways[amount]


def ways_in_order(coins: list[int], amount: int) -> int:
    """the number of ordered sequences of these different values, repeats allowed, that add up to the amount, modulo
    1000003"""
    ways = [1]
    for total in range(1, amount + 1):
        ways.append(sum(ways[total - coin] for coin in coins if coin <= total) % 1000003)
    return ways[amount]


def edit_distance(text: str, other: str) -> int:
    """the fewest insertions, deletions and replacements of one letter that turn `text` into `other`"""
    row = list(range(len(other) + 1))
    for i, letter in enumerate(text, 1):
        above, row = row, [i]
        for j, wanted in enumerate(other):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (letter != wanted)))
    return row[-1]


def longest_shared(text: str, other: str) -> int:
    """the length of the longest subsequence that the two strings share"""
    row = [0] * (len(other) + 1)
    for letter in text:
        above, row = row, [0]
        for j, wanted in enumerate(other):
            row.append(above[j] + 1 if letter == wanted else max(row[j], above[j + 1]))
    return row[-1]


def count_subsequences(text: str) -> int:
    """the number of different non-empty subsequences of the string, modulo 1000003"""
    ending: dict[str, int] = {}
    for letter in text:
        ending[letter] = (1 + sum(ending.values())) % 1000003
    return sum(ending.values()) % 1000003


def cheapest_path(grid: list[list[int]]) -> int:
    """the least sum of the cells on a path from top left to bottom right that moves only right or down"""
    above: list[int] = []
    for cells in grid:
        row: list[int] = []
        for j, cell in enumerate(cells):
            row.append(cell + min(row[-1:] + above[j : j + 1], default=0))
        above = row
    return above[-1]
