import pytest

from orchestration.config.settings import Settings, load_settings
from tests.support import berka, berka_process, free_port


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[model]\nkk = 3", "there is no setting model.kk; try model.k. "),
        ("k = 3", "there is no setting k; try model.k. "),
        ("[modle]\nk = 3", "there is no setting modle; try model. "),
        ("colour = 3", "there is no setting colour; docs/settings.md"),
        ("[model]\nk = 1", "model.k: Input should be greater than or equal to 2 (got 1)"),
        ("[model]\nfeatures = ['average_inflw']", "'average_inflw' is not a known feature; try average_inflow"),
        ("[model]\nfeatures = ['age']", "'age' is not a known feature"),
        ("[model\n", "not valid TOML"),
        ("[tables.trans]\nabsent = true", "trans cannot be absent"),
        ("[tables.cards]\nabsent = true", "'cards' is not a known table"),
        ("[tables.trans.columns]\nsum = 'x'", "'sum' is not a known column of trans"),
        ("[input]\nencoding = 'czech'", "there is no encoding 'czech'"),
        ("[codes.direction]\nX = 'other'", "try inflow, opening_balance, outflow"),
        ("[names.pension]\nname = 'New accounts'", "the same name"),
        ("[names.mine]\nname = 'Mine'", "names.mine.statistic: Field required"),
        ("[codes.direction]\nDR = 'inflow'\n'dr ' = 'outflow'", "two meanings"),
        ("[tables.trans.columns]\namount = 'x'\nbalance = 'x'", "the same header"),
        ("[automation]\ntimezone = 'Prague'", "Europe/Prague"),
    ],
)
def test_a_wrong_setting_is_named_with_its_remedy(tmp_path, text, said):
    (tmp_path / "berka.toml").write_text(text)
    message = berka("run", home=tmp_path).failed(2)
    assert "berka.toml" in message
    assert said in message


def test_a_wrong_cron_is_named_before_the_ui_starts(tmp_path):
    (tmp_path / "berka.toml").write_text("automation.cron = 'every day'")
    assert "automation.cron: 'every day'" in berka_process("ui", "--port", free_port(), home=tmp_path).failed(2)


def test_a_file_saved_by_notepad_is_read_and_a_table_inherits_from_input(tmp_path):
    text = "\ufeff[input]\r\nencoding = 'cp1250'\r\n[tables.loan]\r\ndate_order = 'dmy'\r\n"
    (tmp_path / "berka.toml").write_bytes(text.encode())
    loan = load_settings(tmp_path / "berka.toml").table("loan")
    assert (loan.encoding, loan.date_order) == ("cp1250", "dmy")


def test_only_settings_that_change_a_release_change_its_digest():
    assert Settings(resources={"workers": 1}, automation={"cron": "0 1 * * *"}).model_digest == Settings().model_digest
    assert Settings(names={"pension": {"name": "Retired"}}).model_digest != Settings().model_digest


@pytest.mark.parametrize("name", ["berka.toml.txt", "Berka.TOML"])
def test_settings_under_nearly_the_right_name_are_not_passed_over(tmp_path, name):
    (tmp_path / name).write_text("model.k = 3")
    assert f"{name} would be ignored" in berka("run", home=tmp_path).failed(2)


def test_settings_are_the_same_after_a_trip_through_a_manifest():
    again = Settings.model_validate_json(Settings().model_dump_json(by_alias=True))
    assert (again.reading_digest, again.model_digest) == (Settings().reading_digest, Settings().model_digest)


def test_a_text_of_ones_own_is_a_new_setting_and_a_reworded_built_in_one_is_not():
    other = Settings.model_validate({"names": {"pension": {"limitations": "Other words."}}})
    assert other.differs_from(Settings())
    assert not Settings().differs_from(other)
    assert Settings().differs_from(Settings.model_validate({"names": {"pension": {"name": "Retired"}}}))
