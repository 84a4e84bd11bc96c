"""DynamoDBSaver of langgraph-checkpoint-aws on moto, a local imitation of AWS. Each case has a table.

MOTO_URL is http://127.0.0.1:PORT, where `moto_server` listens. The keys are made up, and every request goes
to that address.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import boto3
from langgraph_checkpoint_aws import DynamoDBSaver

KEY = {"PK": "HASH", "SK": "RANGE"}


@contextlib.contextmanager
def saver(folder: str) -> Iterator[DynamoDBSaver]:
    # Nothing of the user's own AWS account or machine is read.
    os.environ |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    url, name = os.environ["MOTO_URL"], f"replayproof-{hashlib.sha256(folder.encode()).hexdigest()[:16]}"
    opened = DynamoDBSaver(
        table_name=name,
        session=boto3.Session("made-up", "made-up", region_name="us-east-1"),
        endpoint_url=url,
        s3_offload_config={"bucket_name": name, "endpoint_url": url},  # An item holds at most 400 kB.
        consistent_read=True,
    )
    if not (created := Path(folder, "created")).exists():
        opened.storage.s3_client.create_bucket(Bucket=name)
        opened.client.create_table(
            TableName=name,
            AttributeDefinitions=[{"AttributeName": part, "AttributeType": "S"} for part in KEY],
            KeySchema=[{"AttributeName": part, "KeyType": kind} for part, kind in KEY.items()],
            BillingMode="PAY_PER_REQUEST",
        )
        created.touch()
    with contextlib.closing(opened.client):
        yield opened
