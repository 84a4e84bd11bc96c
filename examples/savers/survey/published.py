"""The savers of the survey, and the servers that they run on. Every version is pinned here."""

from dataclasses import dataclass
from pathlib import Path

from servers import Server

FACTORIES = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Saver:
    name: str
    title: str
    requirements: tuple[str, ...]
    factory: Path
    """A file with a function `saver`."""
    server: Server | None = None
    imports: tuple[str, ...] = ()
    """Imported once by the fork servers, and not again by each of a sweep's processes."""


_KEY_VALUE = "--bind {host} --port {port} --dir {data}"
# A killed client is the only fault here, so nothing is gained by waiting for the disk.
_MYSQL = (
    "mysqld --no-defaults --user={user} --datadir={data}/mysql --skip-log-bin --innodb-file-per-table=OFF "
    "--innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF --performance-schema=OFF"
)

SAVERS = [
    Saver(
        "dynamodb",
        "`DynamoDBSaver`",
        ("langgraph-checkpoint-aws==1.3.2",),
        FACTORIES / "dynamodb_saver.py",
        Server(
            "moto 5.2.5",
            ("moto[dynamodb,s3]==5.2.5", "flask", "flask-cors"),
            "moto_server --host {host} --port {port}",
            "MOTO_URL",
            "http://",
            from_pypi=True,
        ),
        ("boto3", "langgraph_checkpoint_aws"),
    ),
    Saver(
        "lmdb",
        "`LMDBSaver`",
        ("langgraph-checkpoint-lmdb==0.3.1",),
        FACTORIES / "lmdb_saver.py",
        imports=("lmdb", "langgraph_checkpoint_lmdb"),
    ),
    Saver(
        "mongodb",
        "`MongoDBSaver`",
        ("langgraph-checkpoint-mongodb==0.5.1",),
        FACTORIES / "mongodb.py",
        Server(
            "MongoDB",
            ("mongodb=8.3.7",),
            "mongod --bind_ip {host} --port {port} --dbpath {data} --nounixsocket --quiet",
            "MONGODB_URI",
            "mongodb://",
        ),
        ("pymongo", "langgraph.checkpoint.mongodb"),
    ),
    Saver(
        "mysql",
        "`PyMySQLSaver`",
        ("langgraph-checkpoint-mysql[pymysql]==3.0.0",),
        FACTORIES / "mysql_saver.py",
        Server(
            "MySQL",
            ("mysql-server=9.3.0",),  # The saver's README says that its tables cannot be made from 9.6 on.
            f"{_MYSQL} --bind-address={{host}} --port={{port}} --socket={{data}}/socket --mysqlx=OFF",
            "MYSQL_URL",
            "mysql://root@",
            first=f"{_MYSQL} --initialize-insecure",
        ),
        ("pymysql", "langgraph.checkpoint.mysql.pymysql"),
    ),
    Saver(
        "plainredis",
        "`AsyncRedisSaver`",
        ("langgraph-checkpoint-plainredis==0.1.0",),
        FACTORIES / "plainredis_saver.py",
        Server("Redis", ("redis-server=8.8.0",), f"redis-server {_KEY_VALUE}", "REDIS_URL", "redis://"),
        ("redis", "langgraph_checkpoint_plainredis"),
    ),
    Saver(
        "valkey",
        "`ValkeySaver`",
        ("langgraph-checkpoint-aws[valkey]==1.3.2",),
        FACTORIES / "valkey_saver.py",
        Server(
            "Valkey",
            ("valkey-server=9.1.0",),
            f"valkey-server {_KEY_VALUE} --databases 16384",
            "VALKEY_URL",
            "valkey://",
        ),
        ("valkey", "langgraph_checkpoint_aws"),
    ),
]
