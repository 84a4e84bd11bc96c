CALLS = []


def reserve(name):
    CALLS.append(["reserve", name])


def transfer(name, cents, currency, trail):
    CALLS.append(["transfer", name, cents, currency, trail])
