def pay(account, cents, unit=None):
    pass


def hold(account):
    pass
