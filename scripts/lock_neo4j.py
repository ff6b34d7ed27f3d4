"""Rewrite the checksum lock of Neo4j's jars. Needs Maven; users never run this.

python scripts/lock_neo4j.py 2026.08.1
"""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LOCK = Path(__file__).parents[1] / "affectgraph/graph/local/neo4j.lock"
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>lock</groupId><artifactId>lock</artifactId><version>1</version><dependencies><dependency>
<groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{}</version>
</dependency></dependencies></project>"""


def main(version: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pom.xml").write_text(POM.format(version))
        flags = ["includeScope=runtime", "outputAbsoluteArtifactFilename=true", "outputFile=list"]
        command = ["mvn", "-B", "-q", "dependency:list", *(f"-D{flag}" for flag in flags)]
        subprocess.run(command, cwd=folder, check=True)
        listing = Path(folder, "list").read_text()
    rows = []
    for coordinates, path in re.findall(r"(\S+):(?:compile|runtime):(.+?\.jar)", listing):
        group, artifact, _, *classifier, release = coordinates.split(":")
        data = Path(path).read_bytes()
        name = ":".join([group, artifact, release, *classifier])
        rows.append(f"{name} {len(data)} {hashlib.sha256(data).hexdigest()}\n")
    LOCK.write_text("# group:artifact:version[:classifier] bytes sha256\n" + "".join(sorted(rows)))


if __name__ == "__main__":
    main(sys.argv[1])
