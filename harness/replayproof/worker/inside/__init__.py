"""Points inside a saver's call, found by watching its database client and never the saver itself.

Each comes right after one thing that the call asked of its database, and says what has become of that:

    inside:put:3@statement1     a statement has run, in a transaction that is still open
    inside:put:3@commit1        SQLite has committed
    inside:put:3@reply1         a server has answered, and the saver has yet to hear of it

They are passed only in a request that asks for them. Clients that are written in C, other than
sqlite3 and psycopg, cannot be watched, so their calls have no such points.
"""
