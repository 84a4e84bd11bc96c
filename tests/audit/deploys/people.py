from pydantic import BaseModel, create_model
from version import NEW

Member = create_model("Member", __module__=__name__, **{"surname" if NEW else "name": (str, ...)})


class Guest(BaseModel):
    name: str


if not NEW:

    class Caller(BaseModel):
        name: str
