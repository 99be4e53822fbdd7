"""Which certificates are trusted."""

import shutil
import ssl
import subprocess
from pathlib import Path

import pytest

import sitecomb
from tests.support.running import crawl, list_urls, outcomes
from tests.support.server import Site


@pytest.mark.parametrize("options", [{"ca_file": "ca.pem"}, {"insecure": True}])
def test_a_private_authority(secure_site, options):
    assert outcomes(crawl(secure_site.authority, **options)[0]) == {"/a": "added"}


def test_a_bad_certificate_is_named_and_never_leads_to_http(secure_site):
    with pytest.raises(sitecomb.FetchError, match=r"certificate .* not trusted .*`ca_file`"):
        crawl(secure_site.authority)


def test_the_authorities_that_the_environment_names(secure_site, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(Path("ca.pem").resolve()))
    assert list_urls(secure_site.url)[0] == ["/a"]


def test_the_systems_file_is_found_by_a_python_that_has_no_certificates(secure_site, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, "missing")
    monkeypatch.setattr("truststore._openssl._CA_FILE_CANDIDATES", ["ca.pem"])
    assert list_urls(secure_site.url)[0] == ["/a"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("trusted", ["ca.pem", "site.pem"])
def test_certificates_made_with_the_defaults_of_openssl(trusted, names):
    new_key = "-newkey rsa:2048 -nodes -keyout"
    Path("names.cnf").write_text("subjectAltName = IP:127.0.0.1")
    for command in (
        f"req -x509 {new_key} ca.key -out ca.pem -subj /CN=Authority",
        f"req {new_key} site.key -out site.csr -subj /CN=Site",
        "x509 -req -in site.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names.cnf"
        " -out site.pem",
    ):
        subprocess.run(["openssl", *command.split()], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("site.pem", "site.key")
    names["other.test"] = "127.0.0.1"
    with Site(tls=context) as site:
        site.sitemap(["/a"])
        assert list_urls(site.url, ca_file=trusted)[0] == ["/a"]
        with pytest.raises(sitecomb.FetchError, match="Hostname mismatch"):
            list_urls(site.url.replace("127.0.0.1", "other.test"), ca_file=trusted)
