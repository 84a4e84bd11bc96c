NEW = False
