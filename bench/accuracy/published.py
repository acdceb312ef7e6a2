"""The figures of Tian and Shah's Tables 1 and 2."""

from bench.data import CROSSING, PETS, STADTMITTE

MASK_MEASURES = ("idIoU", "OverallErr", "AvgErr", "OverSeg")
TABLE_1 = {
    PETS: {"joint": (73.51, 0.43, 17.79, 1), "seg": (19.51, 1.68, 66.86, 1)},
    CROSSING: {"joint": (55.36, 3.88, 26.93, 1), "seg": (15.64, 7.96, 71.85, 1)},
    STADTMITTE: {"joint": (41.62, 3.35, 23.65, 1), "seg": (18.87, 6.85, 56.48, 1)},
}

BOX_MEASURES = ("MOTA", "MOTP", "Rcll", "Prcn", "MT", "ML", "Frag", "IDSW")
TABLE_2 = {
    PETS: {
        "joint": (92.5, 68.2, 98.0, 97.9, 94.7, 0, 2, 0),
        "track": (12.3, 73.3, 62.6, 57.6, 52.6, 5.3, 20, 8),
    },
    CROSSING: {
        "joint": (91.7, 62.4, 94.7, 96.5, 91.7, 0, 1, 0),
        "track": (79.2, 62.3, 86.1, 91.8, 83.3, 0, 1, 0),
    },
    STADTMITTE: {
        "joint": (83.8, 78.7, 84.5, 98.0, 80.0, 0, 0, 0),
        "track": (51.3, 78.9, 68.1, 80.3, 70.0, 0, 2, 2),
    },
}
AUTOMATIC_MOTA = {PETS: 88.5, CROSSING: 88.1, STADTMITTE: 81.7}
