import pytest

from tests.support.files import delimited

ORDERS = [
    ["客戶", "城市", "金額", "日期", "已付"],
    ["青嵐茶行", "台北", 0.1, "2026-03-05", "是"],
    ["小滿書店", "台中", 1200, "2026-04-01 09:30", "否"],
    ["青嵐茶行", "台北", 0.2, "2026-04-30", "是"],
    ["100% 純", "", "", "", ""],
]


@pytest.fixture
def orders(me):
    return me.upload("/tables/import", delimited(ORDERS), "訂單.csv")["id"]


@pytest.fixture
def values_of(me):
    def values_of(table_id, column):
        return [each["values"][column] for each in me.all(f"/tables/{table_id}/records")]

    return values_of
