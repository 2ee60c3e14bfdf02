"""Damage to text or bytes."""


def mutated(chance, data, pieces):
    """`data` with up to three stretches cut, repeated, or replaced by one of `pieces`."""
    for _ in range(chance.choice([0, 1, 1, 1, 2, 3])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 1, 2, 8])
        piece = chance.choice(pieces)
        if chance.random() < 0.3:
            piece = data[start:end] * chance.choice([0, 0, 2])
        data = data[:start] + piece + data[end:]
    return data
