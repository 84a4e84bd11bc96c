def pay(account, cents, unit=None):
    pass


def hold(account, idempotency_key=None):
    pass
