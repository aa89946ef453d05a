"""Short end-to-end tasks with checkable answers. They are model-written and model-labelled."""

import re
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from toolloop import Tool, calculator_tool, time_tool
from toolloop.tools.tool import text_parameters

NOW = datetime(2026, 3, 14, 6, 27, tzinfo=timezone.utc)

# name: (description, its one argument, that argument's description, what it knows)
LOOKUPS: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "get_price": (
        "Look up the price of one item in the art shop, in dollars.",
        "item",
        "The item's name.",
        {"easel": 137, "brush": 14, "canvas": 23, "palette": 19, "画架": 137, "画布": 23},
    ),
    "get_stock": (
        "Look up how many of an item the art shop has in stock.",
        "item",
        "The item's name.",
        {"easel": 8, "brush": 412, "canvas": 96, "palette": 57, "画笔": 412},
    ),
    "get_order_status": (
        "Look up where an order is.",
        "order_id",
        "The order's id.",
        {"a-1042": "held at customs in Rotterdam", "b-77": "delivered to Porto", "c-5": "in Quito"},
    ),
    "find_owner": (
        "Find the user name of whoever owns a project.",
        "project",
        "The project's name.",
        {"aurora": "user_kestrel", "basalt": "user_heron", "cinder": "user_plover"},
    ),
    "get_desk": (
        "Look up a user's desk number.",
        "user",
        "A user name.",
        {"user_kestrel": 4417, "user_heron": 2093, "user_plover": 6158},
    ),
    "查询房间": (
        "查询一个部门所在的房间号。",
        "部门",
        "部门的名称。",
        {"设计": 508, "财务": 712, "市场": 316},
    ),
}


@dataclass(frozen=True)
class Task:
    """Each task is offered the clock, the calculator and its own `lookups`."""

    category: str
    question: str
    answer: str
    lookups: tuple[str, ...] = ()

    @property
    def tools(self) -> list[Tool]:
        return [time_tool(lambda: NOW), calculator_tool(), *map(_lookup_tool, self.lookups)]

    def is_right(self, answer: str, calls: int) -> bool:
        plain = re.sub(r"(?<=\d),(?=\d{3})", "", answer)
        found = re.search(rf"(?<![\d.])(?:{self.answer})(?!\d)", plain, re.IGNORECASE)
        return bool(found) and (calls > 0 or self.category == "no tool")


def _lookup_tool(name: str) -> Tool:
    description, argument, about, known = LOOKUPS[name]

    async def run(arguments: dict[str, Any]) -> str:
        key = arguments[argument]
        matches = (str(value) for entry, value in known.items() if entry in str(key).lower())
        return next(matches, f"Nothing is known about {key}.")

    return Tool(name, description, text_parameters(**{argument: about}), run)


SHOP = ("get_price", "get_stock")
OFFICE = ("find_owner", "get_desk")
ORDERS = ("get_order_status",)
ROOMS = ("查询房间",)

TASKS = {
    "tune": [
        Task("time", "Tell me the time in Berlin.", "0?7:27"),
        Task("time", "首尔现在几点？", "15:27|3:27|(15|3)[点时]27"),
        Task("arithmetic", "What is 1234 * 5678?", "7006652"),
        Task("arithmetic", "I have 38 boxes of 144 pencils. How many pencils is that?", "5472"),
        Task("arithmetic", "算一下 731 乘以 59。", "43129"),
        Task("lookup", "What does a palette cost?", "19", SHOP),
        Task("lookup", "Where is order C-5?", "Quito", ORDERS),
        Task("lookup", "市场部在哪个房间？", "316", ROOMS),
        Task("chain", "How much do 43 palettes cost in the shop?", "817", SHOP),
        Task("chain", "Which desk does the owner of project Cinder sit at?", "6158", OFFICE),
        Task("chain", "Look up the stock of palettes and multiply it by 31.", "1767", SHOP),
        Task("chain", "I need 17 brushes. What is the total price?", "238", SHOP),
        Task("chain", "Check what a brush costs and divide that by 4.", r"3\.5", SHOP),
        Task("chain", "What do a palette and a brush cost together?", "33", SHOP),
        Task("chain", "If we sell 39 palettes, how many are left in stock?", "18", SHOP),
        Task("chain", "Tell me the desk of whoever owns project Basalt.", "2093", OFFICE),
        Task("chain", "Who owns Cinder, and what is that person's desk number?", "6158", OFFICE),
        Task("chain", "查一下画布的价格，然后乘以 35。", "805", SHOP),
        Task("time", "What is the date in Sydney?", "14"),
        Task("arithmetic", "What is 35% of 860?", "301"),
        Task("arithmetic", "Divide 73519 by 7.", r"10502\.7\d*"),
        Task("arithmetic", "A poster is 594 by 841 mm. What is its area in square mm?", "499554"),
        Task("no tool", "What is the capital of Italy?", "Rome"),
        Task("no tool", "Who painted the Mona Lisa?", "Vinci", SHOP),
        Task("no tool", "法国的首都是哪里？", "巴黎|Paris"),
    ],
    "report": [
        Task("time", "What time is it in Tokyo?", "15:27|3:27"),
        Task("time", "What's the current time in New York?", "0?2:27"),
        Task("time", "I want to phone Nairobi. What time is it there now?", "0?9:27"),
        Task("time", "Which day of the week is it in London today?", "Saturday"),
        Task("time", "现在上海是几点？", "14:27|2:27|(14|2)[点时]27"),
        Task("time", "请告诉我巴黎现在的时间。", "0?7:27|7[点时]27"),
        Task("arithmetic", "What is 8347 times 219?", "1827993"),
        Task("arithmetic", "Divide 987654 by 18.", r"54869\.[67]\d*"),
        Task("arithmetic", "How many pixels are in an image of 1216 by 832?", "1011712"),
        Task("arithmetic", "What is 17% of 2340?", r"397\.8"),
        Task("arithmetic", "Work out (457 + 389) * 12.", "10152"),
        Task("arithmetic", "请计算 4821 加 7935 等于多少。", "12756"),
        Task("arithmetic", "365 乘以 47 是多少？", "17155"),
        Task("lookup", "How much is an easel?", "137", SHOP),
        Task("lookup", "How many brushes are in stock?", "412", SHOP),
        Task("lookup", "Has order A-1042 arrived? Where is it?", "Rotterdam", ORDERS),
        Task("lookup", "Who owns project Basalt?", "heron", OFFICE),
        Task("lookup", "What is the desk number of user_kestrel?", "4417", OFFICE),
        Task("lookup", "设计部的房间号是多少？", "508", ROOMS),
        Task("lookup", "订单 B-77 现在在哪里？", "Porto|波尔图", ORDERS),
        Task("chain", "What would 26 easels cost?", "3562", SHOP),
        Task("chain", "Find who owns project Aurora, then give me their desk number.", "4417", OFFICE),
        Task("chain", "Get the price of a canvas, then multiply it by 68.", "1564", SHOP),
        Task("chain", "How many brushes and canvases are in stock, added together?", "508", SHOP),
        Task("chain", "先查画架的价格，再算出 12 个画架的总价。", "1644", SHOP),
        Task("no tool", "What is the capital of Japan?", "Tokyo"),
        Task("no tool", "Which colour do you get by mixing blue and yellow paint?", "green", SHOP),
        Task("no tool", "Who wrote Romeo and Juliet?", "Shakespeare", OFFICE),
        Task("no tool", "Translate 'thank you' into French.", "merci"),
        Task("no tool", "中国的首都是哪个城市？", "北京|Beijing"),
    ],
}
