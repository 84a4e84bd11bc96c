from app import Party


def payee(old):
    if old.name.endswith("odd"):
        raise ValueError(old.name)
    return Party(holder=old.name)


def cents(euros):
    return euros * 100
