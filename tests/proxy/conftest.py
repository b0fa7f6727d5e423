import httpx
import openai
import pytest
from marking import word_key
from prometheus_client.parser import text_string_to_metric_families


@pytest.fixture(scope="session")
def key():
    return word_key(17)


@pytest.fixture(scope="session")
def key_path(key, tmp_path_factory):
    """Its own, since a session's fixture keeps the first key that it was given."""
    key.save(path := tmp_path_factory.mktemp("word-key") / "key.json")
    return path


@pytest.fixture(scope="session")
def client_of():
    """The official client. Strict, it checks each reply against the API's generated types."""
    http = openai.DefaultHttpxClient()

    def make(url, api_key="sesame", strict=True):
        options = {"max_retries": 0, "http_client": http, "_strict_response_validation": strict}
        return openai.OpenAI(base_url=f"{url}/v1", api_key=api_key, **options)

    return make


@pytest.fixture(scope="session")
def count():
    def read(url, name, **labels):
        families = text_string_to_metric_families(httpx.get(f"{url}/metrics", verify=False).text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            sample.value
            for sample in samples
            if sample.name == f"pivotmark_{name}_total" and labels.items() <= sample.labels.items()
        )

    return read


@pytest.fixture(scope="session")
def weather():
    """A list of one tool."""
    city = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return [{"type": "function", "function": {"name": "weather", "parameters": city}}]


def pytest_configure(config):
    # The client calls its route for plain completions deprecated; servers still have it.
    config.addinivalue_line("filterwarnings", "ignore:deprecated$:DeprecationWarning")
