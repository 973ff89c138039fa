package main

import lua "github.com/yuin/gopher-lua"

var luaTen = tenCalls("local r%d = item(%s)\n", "r%d.next") +
	`if r10.score > r1.score then return r10.name .. " scored " .. r10.score else return "none" end`

func newLua() *lua.LState {
	l := lua.NewState()
	l.Register("less_than_or_equal", func(l *lua.LState) int {
		l.Push(lua.LBool(l.CheckNumber(1) <= l.CheckNumber(2)))
		return 1
	})
	l.Register("subtract", func(l *lua.LState) int {
		l.Push(l.CheckNumber(1) - l.CheckNumber(2))
		return 1
	})
	l.Register("item", func(l *lua.LState) int {
		next, name, score := item(l.CheckInt64(1))
		t := l.CreateTable(0, 3)
		t.RawSetString("next", lua.LNumber(next))
		t.RawSetString("name", lua.LString(name))
		t.RawSetString("score", lua.LNumber(score))
		l.Push(t)
		return 1
	})
	return l
}

// luaJob compiles a chunk and calls it. Runs share a state, which is gopher-lua's
// quickest way, and keep theirs in local variables.
func luaJob(l *lua.LState, source string, args ...lua.LValue) func() any {
	chunk := must(l.LoadString(source))
	return func() any {
		must(0, l.CallByParam(lua.P{Fn: chunk, NRet: 1, Protect: true}, args...))
		defer l.Pop(1)
		return l.Get(-1)
	}
}

var luaEngine = engine{name: "gopher-lua", peer: true, jobs: map[string]func() func() any{
	"recursion": func() func() any {
		return luaJob(newLua(), "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(24)")
	},
	"host calls": func() func() any {
		return luaJob(newLua(), "local function down(n) if less_than_or_equal(n, 0) then return 0 end return down(subtract(n, 1)) end return down(10000)")
	},
	"records": func() func() any {
		l := newLua()
		rows := l.NewTable()
		for _, o := range orders() {
			row := l.CreateTable(0, 4)
			row.RawSetString("id", lua.LNumber(o.id))
			row.RawSetString("customer", lua.LString(o.customer))
			row.RawSetString("status", lua.LString(o.status))
			row.RawSetString("total", lua.LNumber(o.total))
			rows.Append(row)
		}
		return luaJob(l, `
			local orders, totals, names = ..., {}, {}
			for i = 1, #orders do
				local o = orders[i]
				if o.status == "open" then totals[o.customer] = (totals[o.customer] or 0) + o.total end
			end
			for name in pairs(totals) do names[#names + 1] = name end
			table.sort(names, function(a, b) return totals[a] > totals[b] end)
			return table.concat(names, ",", 1, 10)`, rows)
	},
	"cold plan": func() func() any {
		l := newLua()
		return func() any { return luaJob(l, luaTen)() }
	},
	"warm plan": func() func() any { return luaJob(newLua(), luaTen) },
}, wait: func() func(<-chan struct{}) any {
	l := lua.NewState(lua.Options{CallStackSize: 8, RegistrySize: 128})
	l.Register("item", func(l *lua.LState) int {
		arrived.Done()
		return l.Yield()
	})
	chunk := must(l.LoadString(luaTen))
	return func(<-chan struct{}) any {
		coroutine, _ := l.NewThread()
		_, err, _ := l.Resume(coroutine, chunk)
		return must(coroutine, err)
	}
}}
