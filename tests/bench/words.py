"""Counts and sorts generated words, and finds primes: dictionaries, strings, lists and calls."""


def word(number: int) -> str:
    return "w" + str(number * 7919 % 30011)


def main() -> None:
    counts: dict[str, int] = {}
    for number in range(300000):
        key = word(number)
        counts[key] = counts.get(key, 0) + 1
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    primes: list[int] = []
    for candidate in range(2, 8000):
        if all(candidate % prime for prime in primes):
            primes.append(candidate)
    print(ranked[0], len(primes))


main()
