"""Makes a certificate authority that lives for one run, and that only its sandbox trusts."""

import ipaddress
import ssl
import tempfile
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_PEM = serialization.Encoding.PEM
_MAX_KEPT = 256


class Authority:
    def __init__(self) -> None:
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string("CN=Sandbox authority")
        self._contexts: dict[str, ssl.SSLContext] = {}
        signs_certificates = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        own_key = x509.SubjectKeyIdentifier.from_public_key(self._key.public_key())
        self.certificate = self._signed(self._name, x509.BasicConstraints(True, 0), signs_certificates, own_key)

    def context_for(self, host: str) -> ssl.SSLContext:
        if context := self._contexts.get(host):
            return context
        try:
            name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        leaf = self._signed(x509.Name.from_rfc4514_string("CN=Sandbox"), x509.SubjectAlternativeName([name]), issuer)
        key = self._key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(leaf + key)
            context.load_cert_chain(file.name)
        if len(self._contexts) < _MAX_KEPT:
            self._contexts[host] = context
        return context

    def _signed(self, subject: x509.Name, *extensions: x509.ExtensionType) -> bytes:
        now, day = datetime.now(UTC), timedelta(days=1)
        serial = x509.random_serial_number()
        builder = x509.CertificateBuilder(self._name, subject, self._key.public_key(), serial, now - day, now + day)
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)
