"""Generated tables whose rows belong to people, with what is known to be true of each."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Case:
    table: pd.DataFrame
    key: str
    identifiers: tuple[str, ...]
    names: tuple[str, ...]  # The identifiers whose text may not be in a model's file.
    attributes: tuple[str, ...]
    dates: tuple[str, str]  # The second follows the first by a few days.
    amount: str
    group: str  # It sets the amount's median.


def shop(rows: int = 1000, customers: int = 150, seed: int = 0) -> Case:
    """Orders. The code was tuned on this table."""
    rng = np.random.default_rng(seed)
    names = _names(rng, customers, "Ada Bo Cyd Dev Eli Fay Gus Hal Ivy Jo Kai Lou Mo Ned", _ENGLISH)
    people = pd.DataFrame(
        {
            "customer_id": rng.choice(900_000, customers, replace=False) + 100_000,
            "account_holder": names,
            "birth_date": _days(rng, "1950-01-01", 18_000, customers),
            "zip": rng.integers(10_000, 99_999, customers),
            "segment": rng.choice(["retail", "smb", "enterprise"], customers, p=[0.55, 0.3, 0.15]),
        }
    )
    table = _repeated(rng, people, rng.gamma(2, size=customers), rows)
    table.insert(0, "order_id", [f"ORD-{n + 1:05}" for n in range(rows)])
    table["order_date"] = _days(rng, "2023-01-01", 700, rows)
    table["status"] = rng.choice(["shipped", "returned", "cancelled"], rows, p=[0.8, 0.1, 0.1])
    shipped = table.order_date + pd.to_timedelta(rng.integers(1, 6, rows), "D")
    table["ship_date"] = shipped.where(table.status != "cancelled")
    usual = table.segment.map({"retail": 34, "smb": 80, "enterprise": 220})
    table["amount"] = (usual * rng.lognormal(0, 0.5, rows)).round(2)
    return Case(
        table=table,
        key="customer_id",
        identifiers=("order_id", "customer_id", "account_holder"),
        names=("account_holder",),
        attributes=("birth_date", "zip", "segment"),
        dates=("order_date", "ship_date"),
        amount="amount",
        group="segment",
    )


def clinic(rows: int = 1500, patients: int = 420, seed: int = 1) -> Case:
    """Hospital stays, in Polish. Patients and doctors cross, and many patients come once."""
    rng = np.random.default_rng(seed)
    first = "Łucja Zofia Józef Paweł Hanna Marek Irena Tomasz Agata Piotr Beata Jacek Ewa Adam"
    last = [a + b for a, b in product(_POLISH.split(), ("ski", "czyk", "wicz", "niak"))]
    people = pd.DataFrame(
        {
            "pacjent": _names(rng, patients, first, " ".join(last)),
            "płeć": rng.choice(["K", "M"], patients),
            "urodzony": _days(rng, "1935-01-01", 25_000, patients),
            "wzrost": rng.normal(170, 9, patients).round().astype(int),
            "karta": [f"K/{n:04}/B" for n in rng.choice(9999, patients, replace=False)],
            "ubezpieczenie": rng.choice(["NFZ", "prywatne"], patients, p=[0.8, 0.2]),
        }
    )
    table = _repeated(rng, people, rng.lognormal(0, 1, patients), rows)
    table["lekarz"] = rng.choice([f"dr {name}" for name in _names(rng, 25, first, _ENGLISH)], rows)
    table["przyjęcie"] = _days(rng, "2021-01-01", 1200, rows)
    table["wypis"] = table["przyjęcie"] + pd.to_timedelta(rng.poisson(5, rows) + 1, "D")
    table["oddział"] = rng.choice(["chirurgia", "interna", "kardiologia", "neurologia"], rows)
    usual = table.ubezpieczenie.map({"NFZ": 900, "prywatne": 4200})
    table["koszt"] = (usual * rng.lognormal(0, 0.4, rows)).round(2)
    return Case(
        table=table,
        key="karta",
        identifiers=("pacjent", "karta", "lekarz"),
        names=("pacjent", "karta", "lekarz"),
        attributes=("płeć", "urodzony", "wzrost", "ubezpieczenie"),
        dates=("przyjęcie", "wypis"),
        amount="koszt",
        group="ubezpieczenie",
    )


def rentals(rows: int = 2400, members: int = 90, seed: int = 2) -> Case:
    """Equipment hire, in Japanese. Keys are dense numbers, and a contract has several lines."""
    rng = np.random.default_rng(seed)
    family, given = (
        "佐藤 鈴木 高橋 田中 伊藤 渡辺 山本 中村 小林 加藤 吉田 山田",
        "翔太 美咲 大輔 陽子 健一 直美 拓也 真由美 浩二 恵子",
    )
    people = pd.DataFrame(
        {
            "区分": rng.choice(["個人", "法人", "学生"], members, p=[0.5, 0.25, 0.25]),
            "会員": np.arange(members) + 501,
            "氏名": [name.replace(" ", "") for name in _names(rng, members, family, given)],
            "電話": [f"090-{n // 10**4:04}-{n % 10**4:04}" for n in rng.choice(10**8, members)],
            "入会日": _days(rng, "2012-01-01", 3000, members),
        }
    )
    contracts = _repeated(rng, people, rng.gamma(3, size=members), rows // 3)
    contracts["契約"] = np.arange(len(contracts)) + 70_001
    contracts["貸出日"] = _days(rng, "2023-04-01", 500, len(contracts))
    table = _repeated(rng, contracts, np.ones(len(contracts)), rows).sort_values("契約")
    back = table["貸出日"] + pd.to_timedelta(rng.geometric(0.1, rows), "D")
    table["返却日"] = back.where(rng.random(rows) > 0.1)
    usual = table["区分"].map({"個人": 3000, "法人": 15_000, "学生": 1200})
    table["料金"] = (usual * rng.lognormal(0, 0.35, rows)).round(-1).astype(int)
    return Case(
        table=table.reset_index(drop=True),
        key="会員",
        identifiers=("会員", "氏名", "電話", "契約"),
        names=("氏名", "電話"),
        attributes=("区分", "入会日"),
        dates=("貸出日", "返却日"),
        amount="料金",
        group="区分",
    )


def claims(rows: int = 1800, holders: int = 260, seed: int = 3) -> Case:
    """Insurance claims, in Turkish. Names are split, keys are hashes, and a few holders abound."""
    rng = np.random.default_rng(seed)
    given = "Ayşe Mehmet Zeynep Mustafa Elif Emre Gülşen Hakan İrem Kemal Leyla Murat Nilüfer Orhan"
    family = [
        a + b
        for a, b in product(
            ["Ak", "Kara", "Öz", "Demir", "Gök", "Er"], ("taş", "soy", "kaya", "türk", "han")
        )
    ]
    names = pd.Series(_names(rng, holders, given, " ".join(family))).str.split()
    people = pd.DataFrame(
        {
            "poliçe": [rng.bytes(6).hex() for _ in range(holders)],
            "adı": names.str[0],
            "soyadı": names.str[1],
            "kimlik": rng.integers(10**10, 10**11, holders),
            "gelir": rng.lognormal(10, 0.5, holders).round().astype(int),
            "araç": rng.choice(["otomobil", "kamyon", "motosiklet"], holders, p=[0.5, 0.25, 0.25]),
        }
    )
    table = _repeated(rng, people, 1 / np.arange(3, holders + 3) ** 0.8, rows)
    table["kaza"] = _days(rng, "2020-01-01", 1500, rows)
    table["bildirim"] = table.kaza + pd.to_timedelta(rng.geometric(0.4, rows) - 1, "D")
    paid = table.bildirim + pd.to_timedelta(rng.gamma(4, 5, rows).round() + 1, "D")
    table["sonuç"] = rng.choice(["ödendi", "reddedildi"], rows, p=[0.75, 0.25])
    table["ödeme"] = paid.where(table["sonuç"] == "ödendi")
    usual = table["araç"].map({"otomobil": 8000, "kamyon": 30_000, "motosiklet": 2500})
    table["hasar"] = (usual * rng.lognormal(0, 0.6, rows)).round(2)
    return Case(
        table=table,
        key="poliçe",
        identifiers=("poliçe", "adı", "soyadı", "kimlik"),
        names=("poliçe", "adı", "soyadı"),
        attributes=("gelir", "araç"),
        dates=("bildirim", "ödeme"),
        amount="hasar",
        group="araç",
    )


def freight(rows: int = 1200, drivers: int = 36, seed: int = 4) -> Case:
    """Deliveries, in Greek. A few drivers, known by one word, cross with many numbered clients."""
    rng = np.random.default_rng(seed)
    stems, ends = "Παπα Κωστα Γεωργα Νικολα Δημητρα Σταυρα Μιχαλα Βασιλα", "κης κος τος δης ρης"
    crew = pd.DataFrame(
        {
            "οδηγός": [name.replace(" ", "") for name in _names(rng, drivers, stems, ends)],
            "γέννηση": _days(rng, "1960-01-01", 14_000, drivers),
            "όχημα": rng.choice(["βαν", "νταλίκα"], drivers),
        }
    )
    clients = pd.DataFrame(
        {
            "πελάτης": rng.choice(8000, 110, replace=False) + 1000,
            "περιοχή": rng.choice(["Αττική", "Κρήτη", "Ήπειρος", "Θράκη"], 110),
        }
    )
    parts = (_repeated(rng, one, rng.gamma(2, size=len(one)), rows) for one in (clients, crew))
    table = pd.concat(parts, axis=1)
    table["φόρτωση"] = _days(rng, "2024-01-01", 365, rows)
    days = rng.poisson(np.where(table["περιοχή"] == "Κρήτη", 4, 1)) + 1
    table["παράδοση"] = table["φόρτωση"] + pd.to_timedelta(days, "D")
    usual = table["όχημα"].map({"βαν": 450, "νταλίκα": 9000})
    table["βάρος"] = (usual * rng.lognormal(0, 0.4, rows)).round().astype(int)
    return Case(
        table=table,
        key="οδηγός",
        identifiers=("οδηγός", "πελάτης"),
        names=("οδηγός",),
        attributes=("γέννηση", "όχημα"),
        dates=("φόρτωση", "παράδοση"),
        amount="βάρος",
        group="όχημα",
    )


_ENGLISH = "Abbott Baird Cole Drake Ellis Frost Gould Hale Irwin Joyce Kemp Lowe Marsh Nash"
_POLISH = "Kowal Lewan Zielin Szyman Dabrow Kozlow Jankow Mazur Krawc Grabow Pawlow Michal"


def _names(rng: np.random.Generator, count: int, first: str, last: str) -> list[str]:
    every = [*map(" ".join, product(first.split(), last.split()))]
    return rng.choice(every, count, replace=False).tolist()


def _days(rng: np.random.Generator, start: str, span: int, count: int) -> pd.DatetimeIndex:
    return pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, span, count), "D")


def _repeated(
    rng: np.random.Generator, table: pd.DataFrame, weights: np.ndarray, rows: int
) -> pd.DataFrame:
    picks = rng.choice(len(table), rows, p=weights / weights.sum())
    return table.iloc[picks].reset_index(drop=True)
