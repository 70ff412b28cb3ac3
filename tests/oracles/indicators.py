"""TA-Lib's values for the closes on standard input, with null where it has none."""

import json
import math
import sys

import numpy as np
import talib


def main() -> None:
    closes = np.array(json.load(sys.stdin), dtype=np.float64)
    dif, dea, histogram = talib.MACD(closes, 12, 26, 9)
    # TA-Lib's deviation is the population's. This width makes it the sample's.
    width = 2 * math.sqrt(20 / 19)
    upper, mid, lower = talib.BBANDS(closes, 20, width, width)
    lines = {
        **{f"ma{n}": talib.SMA(closes, n) for n in (5, 10, 20, 60)},
        **{f"rsi{n}": talib.RSI(closes, n) for n in (6, 12, 14, 24)},
        **{"dif": dif, "dea": dea, "histogram": histogram},
        **{"upper": upper, "mid": mid, "lower": lower},
    }
    values = {name: [None if math.isnan(x) else x for x in line] for name, line in lines.items()}
    json.dump(values, sys.stdout)


if __name__ == "__main__":
    main()
