"""The page of two profiles."""
import pytest

from support.timelines import SECOND, Run, Stack, Window, write


def test_a_comparison_is_normalised_and_shows_what_is_gone(show):
    page = show("t;gone 20\nt;grew 30\nt;same 50\n", "t;grew 500\nt;same 500\n")
    assert page.text("#facts") == "100 samples → 1,000 samples; the total grew by 900.0%"
    gone, grew, same = (page.colour_at(2, across) for across in (0.09, 0.4, 0.9))
    assert gone[2] - gone[0] > 100 and grew[0] - grew[2] > 50 and abs(same[0] - same[2]) < 5
    page.point_at(2, 0.4)
    assert page.text("#status") == (
        "grew Before 30 samples (30.00%) · After 500 samples (50.00%) · Change +20.00 points")
    page.press("3", "/", "gone")
    assert page.text("#matched") == "Matched 20.00% → 0.00%"
    assert page.texts("#rows tr") == ["−20.00 20.00% 0.00% −20.00 20.00% 0.00% gone"]


@pytest.fixture(name="pair")
def longer_and_busier(tmp_path):
    """`steady` takes a smaller share after, but more time in each second."""
    return [write(tmp_path / f"{seconds}.pb.gz",
                  [Stack("t;steady", [Run(0, steady, steady)]), Stack("t;new", [Run(0, new, new)])],
                  Window(seconds * SECOND))
            for seconds, steady, new in [(5, 100, 10), (10, 300, 690)]]


def test_the_header_has_both_totals_their_change_and_both_accounts(draw, pair):
    page = draw("diff", *pair)
    assert page.text("#facts").startswith(
        "110 samples (1.11 s of CPU time, 0.22 cores) → 990 samples (10.0 s of CPU time, "
        "1.00 cores); the total grew by 800.0%, and per second it grew by 350.0%")
    assert page.texts("#accounts li") == ["Before: 110 events, none lost",
                                          "After: 990 events, none lost"]


def test_absolute_compares_amounts_scaled_by_duration(draw, pair):
    page = draw("diff", "--absolute", *pair)
    red, _, blue, _ = page.colour_at(2, 0.9)
    assert red > blue
    page.point_at(2, 0.9)
    assert page.text("#status") == (
        "steady Before 100 samples (90.91%) · Before, scaled 200 samples · "
        "After 300 samples (30.30%) · Change +100 samples (+50.0%)")
    page.press("3")
    assert page.texts("#rows tr") == ["+670 20 690 +670 20 690 new",
                                      "+100 200 300 +100 200 300 steady"]
    page.click("#by-shares")
    page.press("1")
    red, _, blue, _ = page.colour_at(2, 0.9)
    assert red < blue
