import pytest
import trustme

from tests.server.helpers import trusting


class Authority:
    """A root that clients trust, and an intermediate that signs, as a public CA has."""

    def __init__(self, folder):
        self.root, self.folder = trustme.CA(), folder
        self.signer = self.root.create_child_ca()
        self.file = folder / "ca.crt"
        self.root.cert_pem.write_to_path(self.file)
        self.trust = trusting(self.file)

    def issue(self, name="site", **options):
        """Writes fullchain.pem, privkey.pem and both in one file, and returns their folder."""
        leaf, folder = self.signer.issue_cert("localhost", "127.0.0.1", **options), self.folder / name
        folder.mkdir(exist_ok=True)
        (folder / "fullchain.pem").write_bytes(b"".join(blob.bytes() for blob in leaf.cert_chain_pems))
        leaf.private_key_pem.write_to_path(folder / "privkey.pem")
        leaf.private_key_and_cert_chain_pem.write_to_path(folder / "both")
        return folder


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture(params=["askahuman relay", "twistd -n", "twistd"])
def command(request):
    """Each way to run the relay. The last goes into the background."""
    return {
        "askahuman relay": ["askahuman", "relay"],
        "twistd -n": ["twistd", "--nodaemon", "askahuman-relay"],
        "twistd": ["twistd", "askahuman-relay"],
    }[request.param]
