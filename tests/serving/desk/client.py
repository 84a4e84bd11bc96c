import json
import urllib.request


class Client:
    def __init__(self, url):
        self.url = url

    def start(self, thread, input):
        self.post(f"/refunds/{thread}", input)

    def answer(self, thread, answer, id):
        self.post(f"/refunds/{thread}/decision", {"question_id": id, "approved": answer})

    def post(self, path, body):
        headers = {"Content-Type": "application/json"}
        urllib.request.urlopen(
            urllib.request.Request(self.url + path, json.dumps(body).encode(), headers)
        ).close()
