"""What the `backtesting` package does with the bars and strategies on standard input.

The indicators come from pandas, so nothing here shares a line with the engine under test.
"""

import json
import statistics
import sys
import time
import warnings
from typing import Any

import pandas as pd
from backtesting import Backtest, Strategy
from backtesting.lib import crossover


class AllIn(Strategy):  # type: ignore[misc]
    """Long only, with all the cash, and no signal before the bar numbered `first`."""

    first = 0
    setting: Any = None

    def signals(self) -> tuple[bool, bool]:
        raise NotImplementedError

    def next(self) -> None:
        if len(self.data) <= self.first:
            return
        buy, sell = self.signals()
        if buy and not self.position:
            self.buy(size=1 - 1e-12)
        elif sell:
            self.position.close()

    def line(self, values: pd.Series) -> pd.Series:
        return self.I(lambda: values)


class SmaCross(AllIn):
    def init(self) -> None:
        self.fast = self.line(self.data.Close.s.rolling(self.setting["fast_period"]).mean())
        self.slow = self.line(self.data.Close.s.rolling(self.setting["slow_period"]).mean())

    def signals(self) -> tuple[bool, bool]:
        return crossover(self.fast, self.slow), crossover(self.slow, self.fast)


class Macd(SmaCross):
    def init(self) -> None:
        def ema(values: pd.Series, period: str) -> pd.Series:
            return values.ewm(span=self.setting[period], adjust=False).mean()

        dif = ema(self.data.Close.s, "fast_period") - ema(self.data.Close.s, "slow_period")
        self.fast, self.slow = self.line(dif), self.line(ema(dif, "signal_period"))


class Rsi(AllIn):
    def init(self) -> None:
        def smoothed(values: pd.Series) -> pd.Series:
            return values.ewm(alpha=1 / self.setting["rsi_period"], adjust=False).mean()

        change = self.data.Close.s.diff()
        self.rsi = self.line(100 * smoothed(change.clip(lower=0)) / smoothed(change.abs()))

    def signals(self) -> tuple[bool, bool]:
        rsi = self.rsi[-1]
        return rsi < self.setting["rsi_oversold"], rsi > self.setting["rsi_overbought"]


class Bollinger(AllIn):
    def init(self) -> None:
        window = self.data.Close.s.rolling(self.setting["boll_period"])
        reach = self.setting["boll_width"] * window.std()
        self.lower, self.upper = self.line(window.mean() - reach), self.line(window.mean() + reach)

    def signals(self) -> tuple[bool, bool]:
        return self.data.Close[-1] < self.lower[-1], self.data.Close[-1] > self.upper[-1]


class Breakout(AllIn):
    def init(self) -> None:
        self.high = self.line(self.data.High.s.rolling(self.setting["entry_period"]).max())
        self.low = self.line(self.data.Low.s.rolling(self.setting["exit_period"]).min())

    def signals(self) -> tuple[bool, bool]:
        return self.data.Close[-1] > self.high[-2], self.data.Close[-1] < self.low[-2]


STRATEGIES = {
    "sma_cross": SmaCross,
    "rsi": Rsi,
    "macd": Macd,
    "bollinger": Bollinger,
    "breakout": Breakout,
}


def run(bars: pd.DataFrame, setting: dict[str, Any], request: dict[str, Any]) -> dict[str, Any]:
    backtest = Backtest(bars, STRATEGIES[setting["name"]], cash=request["cash"])
    seconds = []
    for _ in range(request["runs"]):
        began = time.perf_counter()
        stats = backtest.run(setting=setting, first=request["first"])
        seconds.append(time.perf_counter() - began)
    fills = []
    for trade in [*stats._strategy.closed_trades, *stats._strategy.trades]:
        fills.append((str(trade.entry_time.date()), "buy", trade.entry_price, trade.size))
        if trade.exit_time is not None:
            fills.append((str(trade.exit_time.date()), "sell", trade.exit_price, trade.size))
    return {
        "fills": fills,
        "total_return_pct": stats["Return [%]"],
        "max_drawdown_pct": -stats["Max. Drawdown [%]"],
        "win_rate_pct": stats["Win Rate [%]"],
        "seconds": statistics.median(seconds),
    }


def main() -> None:
    # It warns of a position that is still open at the end, which is what we compare.
    warnings.simplefilter("ignore", UserWarning)
    request = json.load(sys.stdin)
    bars = pd.DataFrame(request["bars"]).rename(columns=str.title)
    bars = bars.set_index(pd.to_datetime(bars["Date"]))[["Open", "High", "Low", "Close"]]
    json.dump([run(bars, setting, request) for setting in request["strategies"]], sys.stdout)


if __name__ == "__main__":
    main()
