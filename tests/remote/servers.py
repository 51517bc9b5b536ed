"""Real servers on loopback, each alive for a `with` block. scripts/install-servers installs them."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import pyarrow.fs

INSTALLED = Path(__file__).parents[2] / "target" / "servers"
SECONDS_TO_START = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Server:
    """A process that listens on `port`, and keeps its files and its log in `folder`."""

    stop_signal = signal.SIGKILL

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = free_port()

    def __enter__(self):
        log = self.folder / "server.log"
        with log.open("wb") as output:
            # In a session of its own, out of reach of the Ctrl-C that some tests send.
            self._process = self._start(stdout=output, stderr=output, start_new_session=True)
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not self._is_ready():
                if self._process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{type(self).__name__} did not start:\n{log.read_text()}")
                time.sleep(0.05)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._process.send_signal(self.stop_signal)
        self._process.wait()

    def _answers(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://127.0.0.1:{self.port}{path}", timeout=SECONDS_TO_START):
                return True
        except OSError:
            return False


class S3Server(Server):
    """MinIO."""

    def __init__(self, folder):
        super().__init__(folder)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.options = {
            "s3.endpoint": self.endpoint,
            "s3.access-key-id": "test-access-key",
            "s3.secret-access-key": "test-secret-key",
            "s3.region": "us-east-1",
        }
        self.filesystem = pyarrow.fs.S3FileSystem(
            endpoint_override=self.endpoint,
            access_key=self.options["s3.access-key-id"],
            secret_key=self.options["s3.secret-access-key"],
            region=self.options["s3.region"],
            allow_bucket_creation=True,
        )

    def create_bucket(self, name):
        self.filesystem.create_dir(name)

    def upload(self, local_folder, destination):
        """Copies the files below a folder to "bucket/prefix"."""
        for path in Path(local_folder).rglob("*"):
            if path.is_file():
                key = f"{destination}/{path.relative_to(local_folder)}"
                with path.open("rb") as source, self.filesystem.open_output_stream(key, compression=None) as target:
                    shutil.copyfileobj(source, target)

    def _start(self, **how):
        environment = {
            "HOME": self.folder,
            "MINIO_ROOT_USER": self.options["s3.access-key-id"],
            "MINIO_ROOT_PASSWORD": self.options["s3.secret-access-key"],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            # Lets it keep its data on the root disk, and start on little memory.
            "MINIO_CI_CD": "on",
        }
        address = f"127.0.0.1:{self.port}"
        command = [INSTALLED / "minio/bin/minio", "server", "--quiet", "--address", address, self.folder / "data"]
        return subprocess.Popen(command, env=environment, **how)

    def _is_ready(self):
        return self._answers("/minio/health/cluster")


class Postgres(Server):
    """PostgreSQL. It speaks TLS too if it is given the files of a certificate and its key."""

    stop_signal = signal.SIGQUIT
    user = "icesift"
    password = "test-database-password"

    def __init__(self, folder, certificate=None, key=None):
        super().__init__(folder)
        self._tls = {"server.crt": certificate, "server.key": key} if certificate else {}
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))

    def uri(self, database):
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def create_database(self, name):
        command = [self._programs / "createdb", "--maintenance-db", self.uri("postgres"), name]
        subprocess.run(command, env={}, check=True)
        return self.uri(name)

    def _start(self, **how):
        # It refuses to run as root, and another user may not enter `folder`.
        owner = "nobody" if os.geteuid() == 0 else None
        self._home = Path(tempfile.mkdtemp(prefix="icesift-postgres-", dir="/tmp"))
        (self._home / "password").write_text(self.password)
        for name, source in self._tls.items():
            shutil.copy(source, self._home / name)
        for path in [self._home, *self._home.iterdir()]:
            path.chmod(0o700)
            shutil.chown(path, owner or os.geteuid())

        how |= {"user": owner, "cwd": self._home, "env": {}}
        # SCRAM is slow in a debug build. A role that is given a SCRAM password still uses it.
        initdb = ["--auth=md5", f"--username={self.user}", "--pwfile=password", "--encoding=UTF8", "-N"]
        subprocess.run([self._programs / "initdb", *initdb, "data"], check=True, **how)
        settings = [f"--port={self.port}", "--listen_addresses=127.0.0.1", "--unix_socket_directories=", "--fsync=off"]
        if self._tls:
            settings += ["--ssl=on", "--ssl_cert_file=../server.crt", "--ssl_key_file=../server.key"]
        return subprocess.Popen([self._programs / "postgres", "-D", "data", *settings], **how)

    def _is_ready(self):
        command = [self._programs / "pg_isready", "--quiet", "--dbname", self.uri("postgres")]
        return subprocess.run(command, env={}, check=False).returncode == 0

    def __exit__(self, *_):
        super().__exit__()
        shutil.rmtree(self._home)


class RestCatalog(Server):
    """Iceberg's REST servlet over Java's JDBC catalog, with its tables in a new bucket of `s3`, or else in `folder`.

    The catalog's rows are in the SQLite file `database`, unless `properties` name another JDBC uri.
    """

    name = "java"

    def __init__(self, folder, s3=None, properties=()):
        super().__init__(folder)
        self.endpoint = f"http://127.0.0.1:{self.port}"
        self.database = self.folder / "catalog.db"
        self.options = {"uri": self.endpoint}
        storage = {"warehouse": self.folder, "io-impl": "org.apache.iceberg.TestTables$LocalFileIO"}
        if s3:
            self.bucket = f"rest-{self.port}"
            self.options |= s3.options
            s3.create_bucket(self.bucket)
            storage = {
                "warehouse": f"s3://{self.bucket}",
                "io-impl": "org.apache.iceberg.aws.s3.S3FileIO",
                "client.region": s3.options["s3.region"],
                "s3.path-style-access": "true",
                **s3.options,
            }
        self._properties = {
            "uri": f"jdbc:sqlite:{self.database}",
            "jdbc.schema-version": "V1",
            **storage,
            **dict(properties),
        }

    def _start(self, **how):
        classes = INSTALLED / "rest"
        # Without the optimizing compiler it starts sooner.
        java = [shutil.which("java"), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={self.folder}"]
        arguments = [str(self.port), self.name, *(f"{key}={value}" for key, value in self._properties.items())]
        environment = {"HOME": self.folder, "AWS_EC2_METADATA_DISABLED": "true", "LC_ALL": "C.UTF-8"}
        command = [*java, "-classpath", f"{classes}:{classes}/*", "RestServer", *arguments]
        return subprocess.Popen(command, env=environment, **how)

    def _is_ready(self):
        return self._answers("/v1/config")
