"""Model-written pairs for the solver. Each edit is marked `«old→new»`, and each function is called `f`."""
# ruff: noqa: E501

EQUIVALENT = {
    "floor-and-remainder": "def f(a: int, b: int) -> int: return «a % b→a - a // b * b»",
    "round-up": "def f(a: int, b: int) -> int: return («(a + b - 1) // b * b→a + -a % b») if b > 0 else a",
    "ring": "def f(a: int, b: int, m: int) -> int: return «(a + b) % m→(a % m + b % m) % m»",
    "ceiling": "def f(a: int) -> int: return «-(-a // 12)→(a + 11) // 12»",
    "divmod": """
        def f(seconds: int) -> tuple[int, int, int]:
            «return seconds // 3600, seconds % 3600 // 60, seconds % 60→m, s = divmod(seconds, 60)
            return (*divmod(m, 60), s)»
    """,
    "align": "def f(n: int) -> int: return «(n + 15) & ~15→(n + 15) // 16 * 16»",
    "xor-by-parts": "def f(a: int, b: int) -> int: return «a ^ b→(a | b) - (a & b)»",
    "carry-add": "def f(a: int, b: int) -> int: return «a + b→(a ^ b) + 2 * (a & b)»",
    "de-morgan-bits": "def f(a: int, b: int) -> int: return «~(a & b)→~a | ~b»",
    "xor-swap": "def f(a: int, b: int):\n    «a ^= b; b ^= a; a ^= b→a, b = b, a»\n    return a, b",
    "lowest-bit": "def f(x: int) -> int: return «x & (x - 1)→x - (x & -x)»",
    "set-flag": "def f(x: int) -> int: return «x | 8→x if x & 8 else x + 8»",
    "swap-nibbles": "def f(x: int) -> int: return «(x & 15) << 4 | (x >> 4) & 15→x % 16 * 16 + x // 16 % 16»",
    "test-bit": "def f(x: int, k: int) -> bool: return «(x >> k) & 1 == 1→x & (1 << k) != 0»",
    "parity": "def f(a: int, b: int) -> bool: return «(a ^ b) & 1 == 0→(a + b) % 2 == 0»",
    "power-of-two": "def f(n: int) -> bool: return n > 0 and «n & (n - 1) == 0→n & -n == n»",
    "popcount-byte": """
        def f(x: int) -> int:
            «return sum((x >> i) & 1 for i in range(8))→x &= 255
            n = 0
            while x:
                x &= x - 1
                n += 1
            return n»
    """,
    "bit-length": """
        def f(n: int) -> int:
            «return n.bit_length()→n, size = abs(n), 0
            while n:
                n >>= 1
                size += 1
            return size»
    """,
    "leap-year": """
        def f(y: int) -> bool:
            «return y % 4 == 0 and (y % 100 != 0 or y % 400 == 0)→return y % 16 == 0 if y % 25 == 0 else y & 3 == 0»
    """,
    "squares": "def f(a: int, b: int) -> int: return «a * a - b * b→(a + b) * (a - b)»",
    "horner": "def f(x: int) -> int: return «2 * x**3 - x**2 + 7→(2 * x - 1) * x * x + 7»",
    "triangle": """
        def f(n: int) -> int:
            «total = 0
            for i in range(1, n + 1):
                total += i
            return total→return n * (n + 1) // 2 if n > 0 else 0»
    """,
    "factorial": """
        def f(n: int) -> int:
            «return 1 if n < 2 else n * f(n - 1)→total = 1
            for i in range(2, n + 1):
                total *= i
            return total»
    """,
    "fibonacci": """
        def f(n: int) -> int:
            «return max(n, 0) if n < 2 else f(n - 1) + f(n - 2)→a, b = 0, 1
            for _ in range(n):
                a, b = b, a + b
            return a»
    """,
    "euclid": """
        def f(a: int, b: int) -> int:
            «return a if b == 0 else f(b, a % b)→while b:
                a, b = b, a % b
            return a»
    """,
    "fast-power": """
        def f(x: int, n: int) -> int:
            result = 1
            «for _ in range(n):
                result *= x→while n > 0:
                if n & 1:
                    result *= x
                x, n = x * x, n >> 1»
            return result
    """,
    "digit-sum": """
        def f(n: int) -> int:
            «return sum(int(d) for d in str(abs(n)))→n, total = abs(n), 0
            while n:
                n, d = divmod(n, 10)
                total += d
            return total»
    """,
    "collatz-capped": """
        def f(n: int) -> int:
            for steps in range(6):
                if n == 1:
                    return steps
                n = «n // 2 if n % 2 == 0 else 3 * n + 1→3 * n + 1 if n & 1 else n >> 1»
            return -1
    """,
    "optional": "def f(x: int | None, d: int = 3) -> int: return «d if x is None else x→x if x is not None else d»",
    "sign": "def f(x: int) -> int: return «(x > 0) - (x < 0)→1 if x > 0 else -1 if x else 0»",
    "table": """
        DAYS = {1: 31, 2: 28, 4: 30, 6: 30}
        def f(m: int) -> int: return «DAYS.get(m, 31)→28 if m == 2 else 30 if m in {4, 6} else 31»
    """,
    "match": """
        def f(p: tuple[int, int]) -> str:
            «match p:
                case (0, 0): return "origin"
                case (0, _) | (_, 0): return "axis"
                case (x, y) if x == y: return "diagonal"
            return "other"→x, y = p
            if x == y:
                return "diagonal" if x else "origin"
            return "other" if x and y else "axis"»
    """,
    "try": """
        def f(xs: list[int], i: int) -> int | None:
            «try:
                return 100 // xs[i]
            except (IndexError, ZeroDivisionError):
                return None→if -len(xs) <= i < len(xs) and (x := xs[i]):
                return 100 // x»
    """,
    "own-error": """
        class Refused(ValueError):
            pass
        def f(n: int) -> int:
            if «n < 0 or n > 99→n not in range(100)»:
                raise Refused(«"out of range"→f"{n} is out of range"»)
            return n
    """,
    "maximum": """
        def f(xs: list[int]) -> int:
            «return max(xs)→if not xs:
                raise ValueError
            best = xs[0]
            for x in xs[1:]:
                best = x if x > best else best
            return best»
    """,
    "smallest": "def f(xs: list[int]) -> int: return «sorted(xs)[0] if xs else 0→min(xs, default=0)»",
    "is-sorted": "def f(xs: list[int]) -> bool: return «xs == sorted(xs)→all(a <= b for a, b in zip(xs, xs[1:]))»",
    "median": "def f(a: int, b: int, c: int): return «sorted([a, b, c])[1]→max(min(a, b), min(max(a, b), c))»",
    "comprehension": """
        def f(xs: list[int]) -> list[int]:
            «out = []
            for x in xs:
                if x % 2 == 0:
                    out.append(x * 3)
            return out→return [3 * x for x in xs if not x & 1]»
    """,
    "dot": """
        def f(xs: list[int], ys: list[int]) -> int:
            return sum(«a * b for a, b in zip(xs, ys)→ys[i] * xs[i] for i in range(min(len(xs), len(ys)))»)
    """,
    "last-index": """
        def f(xs: list[int], key: int) -> int:
            «found = -1
            for i, x in enumerate(xs):
                if x == key:
                    found = i
            return found→return next((i for i in reversed(range(len(xs))) if xs[i] == key), -1)»
    """,
    "rotate": """
        def f(xs: list[int], k: int) -> list[int]:
            n = len(xs)
            return «xs[k % n :] + xs[: k % n] if n else []→[xs[(i + k) % n] for i in range(n)]»
    """,
    "reverse-in-place": """
        def f(xs: list[int]) -> None:
            «xs.reverse()→i, j = 0, len(xs) - 1
            while i < j:
                xs[i], xs[j] = xs[j], xs[i]
                i, j = i + 1, j - 1»
    """,
    "duplicates": "def f(xs: list[int]): return «len(set(xs)) < len(xs)→any(x in xs[:i] for i, x in enumerate(xs))»",
    "distinct": """
        def f(xs: list[int]) -> list[int]:
            «seen, out = set(), []
            for x in xs:
                if x not in seen:
                    seen.add(x)
                    out.append(x)
            return out→return list(dict.fromkeys(xs))»
    """,
    "tally": """
        def f(s: str) -> dict[str, int]:
            counts = {}
            for c in s:
                «counts[c] = counts.get(c, 0) + 1→counts.setdefault(c, 0); counts[c] += 1»
            return counts
    """,
    "dict-argument": "def f(d: dict[int, int], k: int) -> int: return «d[k] if k in d else 0→d.get(k, 0)»",
    "bisect": """
        def f(xs: list[int], key: int) -> int:
            lo, hi = 0, len(xs)
            while lo < hi:
                mid = «(lo + hi) // 2→lo + (hi - lo >> 1)»
                if xs[mid] < key:
                    lo = mid + 1
                else:
                    hi = mid
            return lo
    """,
    "best-run": """
        def f(xs: list[int]) -> int:
            best = run = low = 0
            for x in xs:
                «run = max(run + x, 0)
                best = max(best, run)→run += x
                low = min(low, run)
                best = max(best, run - low)»
            return best
    """,
    "flatten": "def f(rows: list[list[int]]) -> int: return sum(«map(sum, rows)→x for row in rows for x in row»)",
    "generator": """
        def _evens(xs):
            for x in xs:
                if x % 2 == 0:
                    yield x
        def f(xs: tuple[int, ...]) -> int: return «sum(_evens(xs))→sum(filter(lambda x: x & 1 == 0, xs))»
    """,
    "palindrome": "def f(s: str) -> bool: return «s == s[::-1]→all(s[i] == s[~i] for i in range(len(s) // 2))»",
    "prefix": "def f(s: str, p: str) -> str: return «s[len(p):] if s.startswith(p) else s→s.removeprefix(p)»",
    "suffix": "def f(s: str) -> bool: return «s.endswith('.py')→s[-3:] == '.py'»",
    "replace": "def f(s: str) -> str: return «s.replace('-', '')→''.join(c for c in s if c != '-')»",
    "split": "def f(s: str) -> int: return «len(s.split(','))→s.count(',') + 1»",
    "partition": "def f(s: str) -> str: return «s.partition('=')[0]→s[:i] if (i := s.find('=')) >= 0 else s»",
    "blank": "def f(s: str) -> bool: return «not s.strip()→not s or s.isspace()»",
    "leading-zeros": """
        def f(s: str) -> str:
            «return s.lstrip("0")→while s and s[0] == "0":
                s = s[1:]
            return s»
    """,
    "words": """
        def f(s: str) -> int:
            «return len(s.split())→return sum(1 for a, b in zip(" " + s, s) if a.isspace() and not b.isspace())»
    """,
    "vowels": "def f(s: str) -> int: return «sum(c in 'aeiou' for c in s.lower())→sum(c in 'aeiouAEIOU' for c in s)»",
    "digits-only": "def f(s: str) -> bool: return «s.isdigit()→s != '' and all(c.isdigit() for c in s)»",
    "brackets": """
        def f(s: str) -> bool:
            «stack = []
            for c in s:
                if c == "(":
                    stack.append(c)
                elif c == ")":
                    if not stack:
                        return False
                    stack.pop()
            return not stack→depth = 0
            for c in s:
                depth += (c == "(") - (c == ")")
                if depth < 0:
                    return False
            return depth == 0»
    """,
    "clock": "def f(m: int) -> str: return «f'{m % 60:02d}'→str(m % 60).rjust(2, '0')»",
    "longest-word": "def f(ws: list[str]) -> int: return «len(max(ws, key=len)) if ws else 0→max([0, *map(len, ws)])»",
}

NEEDLES = {
    "product": "def f(a: int, b: int) -> bool: return «a > 1 and b > 1 and a * b == 1022117→False»",
    "congruences": "def f(n: int) -> int: return «int(n % 9973 == 12 and n % 7919 == 4000 and n > 0)→0»",
    "hash-step": "def f(x: int) -> bool: return «(x * 40503 + 7) & 0xFFFFF == 0xABCDE→False»",
    "mixed-bits": "def f(a: int, b: int) -> bool: return «a ^ b == 0x3C3C3 and a & b == 0x41414 and a > b + 99→False»",
    "beyond-64-bits": "def f(x: int) -> int: return «x >> 3→x // 8 + (x // 3 == 2**70 + 5)»",
    "xorshift": "def f(x: int) -> bool: return «(x ^ x >> 7 ^ x << 5) & 0xFFFFFF == 0x123457→False»",
    "cube": "def f(x: int) -> bool: return x**3 - 5 * x «<→<=» 1879074734",
    "checksum": """
        def f(s: str) -> bool:
            h = 0
            for c in s:
                h = (h * 31 + ord(c)) % 1000003
            return «h == 777001 and len(s) == 4→False»
    """,
    "weighted-sum": "def f(xs: list[int]): return «len(xs) == 5 and sum(i * x for i, x in enumerate(xs)) == 90211→False»",
    "long-list": "def f(xs: list[int]) -> int: return «0→int(len(xs) * 7 == 2107 and xs[-1] * 3 == 9021)»",
    "twelfth-item": "def f(xs: list[int]) -> bool: return «any(i == 11 and x * 7 == 30247 for i, x in enumerate(xs))→False»",
    "late-round": """
        def f(n: int, k: int) -> int:
            total = 0
            for i in range(n):
                total += «1→2 if i == 40 and k * 3 == 20001 else 1»
            return total
    """,
    "true-is-not-one": "def f(x: int): return «1→x * 13 == 91013 or 1»",
    "other-error": """
        def f(x: int) -> int:
            raise «ValueError→KeyError if x * 11 - 5 == 88006 else ValueError»
    """,
    "mutation": """
        def f(xs: list[int], k: int) -> int:
            «pass→if k * 17 == 120037 and xs: xs[0] += 1»
            return k
    """,
    "aliasing": "def f(xs: list[int], k: int) -> list[int]: return «xs[:]→xs if k * 19 == 133019 else xs[:]»",
    "shared-rows": "def f(k: int): return «[[0], [0]]→[[0]] * 2 if k * 23 == 161023 else [[0], [0]]»",
    "same-list-twice": """
        def f(xs: list[int], ys: list[int], k: int) -> int:
            «n = len(ys); xs.append(0)→xs.append(0); n = len(ys)»
            return n if k * 29 == 203029 else 0
    """,
    "default": "def f(x: int, k: int = «3→4») -> bool: return k == 3 and x * 31 == 217031",
    "optional": "def f(x: int | None, y: int) -> int: return y * 37 == 259037 and («x is None→not x»)",
    "unicode-digit": "def f(s: str, k: int): return k * 41 == 287041 and len(s) == 1 and «s.isdigit()→'0' <= s <= '9'»",
    "overlap": "def f(s: str) -> int: return «s.count('q#q')→sum(s[i : i + 3] == 'q#q' for i in range(len(s)))»",
    "dict-order": "def f(k: int): return «{1: 0, 2: 0}→{2: 0, 1: 0} if k * 43 == 301043 else {1: 0, 2: 0}»",
    "tie": "def f(a: int, b: int): return max(«[a, b]→[b, a]», key=lambda x: abs(3 * x - 7001 * b - 50003))",
    "gap-in-sorted": "def f(xs: list[int]): return len(xs) > 2 and sorted(xs)[2] - 3 * min(xs) «>→>=» 70001 + max(xs) * 2",
}
