import pytest

from etd.errors import EtdError
from etd.read.load import open_meters
from etd.read.options import ReadOptions


class Files:
    """Writes exports into a folder and reads them back."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, content, name="export.csv"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, *contents, **options):
        """The meters and the quality of some paths or texts."""
        paths = [
            self.write(content, f"export{n or ''}.csv") if isinstance(content, str) else content
            for n, content in enumerate(contents)
        ]
        with open_meters(paths, ReadOptions(**options)) as source:
            quality = source.quality
            fates = quality.used, quality.repeated, quality.garbled, quality.missing
            assert quality.rows == sum(fates) + quality.excluded
            assert min(fates) >= 0
            return next(source.chunks()), quality

    def kwh(self, *contents, **options):
        """The first meter's readings by stamp, without the gaps."""
        meters = self.read(*contents, **options)[0]
        pairs = zip(meters.timestamps.astype("M8[m]"), meters.kwh[0].tolist(), strict=True)
        return {str(stamp): round(kwh, 5) for stamp, kwh in pairs if kwh == kwh}

    def refusal(self, *contents, **options):
        with pytest.raises(EtdError) as caught:
            self.read(*contents, **options)
        return str(caught.value)


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)
