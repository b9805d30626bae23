package main

import (
	"fmt"

	"github.com/hog-grid/hog/internal/api"
)

// A comparison is one piece of work, as hog and its peers do it. Each pair of the two makes a row.
type comparison struct {
	name string
	// setup is a script that runs once. It may use the function `need`, which makes inputs.
	setup string
	// ordered is set when the lines must be in the same order too.
	ordered bool
	// brief work is run many more times, as its times scatter and a JVM takes long to warm up.
	brief       bool
	hogs, peers []contender
}

// A contender does the work in a timed step, and leaves the result in the file or directory "out".
type contender struct {
	label  string
	peer   *peer
	target float64 // how many times faster hog is to be
	// before and after are scripts that are not timed.
	before, after string
	run           step
}

type step func(*match) error

func script(text string) step { return func(m *match) error { return m.shell(text) } }

func onSpark(request string) []contender {
	return []contender{{peer: spark, run: func(m *match) error {
		_, err := m.spark.ask(request)
		return err
	}}}
}

func onTaskVine(tasks int) []contender {
	return []contender{{peer: taskVine, run: func(m *match) error {
		_, err := m.vine.ask(fmt.Sprint(tasks))
		return err
	}}}
}

const (
	duckLines = `read_csv('$input', columns={line: 'VARCHAR'}, delim=chr(1), quote='', escape='', header=false, auto_detect=false)`
	duckCopy  = `duckdb -c "SET threads=2; COPY (`
	duckOut   = `) TO 'out' (header false, quote '', escape '', delimiter '\t')"`

	duckSort  = duckCopy + `SELECT line FROM ` + duckLines + ` ORDER BY line` + duckOut
	duckCount = duckCopy + `SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ` + duckLines + `) GROUP BY word` + duckOut

	// With a type that it does not know, SeaweedFS does not gzip.
	curl    = "curl --fail --no-progress-meter "
	curlPut = curl + "-H 'Content-Type: application/x-opaque' -H Expect: "
	many    = "--parallel --parallel-max 16 "

	lean     = "--grid-only --replication 1"
	fetchOut = "hog fs -get /out out; hog fs -rm -r /out"
	// clearOut removes what a row that failed has left.
	clearOut   = "hog fs -rm -r -f /out; "
	countParts = "hog fs -ls /out | grep -c part- >out; hog fs -rm -r /out"
)

func embedded(name, input string, ordered bool, target float64, args string, peers ...contender) comparison {
	peers[0].target = target
	return comparison{name: name, setup: "need " + input, ordered: ordered, peers: peers, hogs: []contender{{label: "embedded", run: script("HOG_HOME=none hog " + args)}}}
}

func versus(p *peer, text string) contender { return contender{peer: p, run: script(text)} }

// onCluster is a job in both ways of storing. The input is stored in the same way as the output.
func onCluster(job, input string, ordered bool, leanTarget, target float64) comparison {
	return comparison{
		name: "cluster-" + job, ordered: ordered, peers: onSpark(job + " " + input),
		setup: fmt.Sprintf("need %[1]s; hog fs -put -f %[2]s %[1]s /%[1]s-lean; hog fs -put -f %[1]s /%[1]s", input, lean),
		hogs: []contender{
			{label: "`" + lean + "`", target: leanTarget, run: script(fmt.Sprintf("hog run %s %s /%s-lean /out", lean, job, input)), after: fetchOut},
			{label: "default settings", target: target, run: script(fmt.Sprintf("hog run %s /%s /out", job, input)), after: fetchOut},
		},
	}
}

func awkCount(reducer, awkArgs string) contender {
	return contender{
		label: "`-reducer " + reducer + "`", target: 2, after: fetchOut,
		run: script(fmt.Sprintf(`hog streaming -input /text -output /out -numReduceTasks 2 -reducer %s -mapper "awk %s"`, reducer, awkArgs)),
	}
}

// putEverywhere is `hog fs -put`, and the wait until both pilots have their replicas.
func putEverywhere(local, path string) step {
	return func(m *match) error {
		if err := m.shell("hog fs -put " + local + " " + path); err != nil {
			return err
		}
		return m.files.AwaitReplicas(m.ctx, path)
	}
}

// submitOneTask does from an open client what `hog run teragen --rows 1 /out` does.
func submitOneTask(m *match) error {
	id, err := m.leader.Call(m.ctx, api.Submit, api.SubmitRequest{Spec: api.JobSpec{
		Name: "teragen", Builtin: true, Stages: []api.Stage{{Name: "teragen", NoInput: true}},
		Params: map[string]string{"rows": "1"}, Maps: 1, Output: api.Output{Path: "/out"},
	}})
	if err == nil {
		_, err = m.awaitJob(id, never)
	}
	return err
}

func comparisons(o options) []comparison {
	const countRows = "hog fs -cat '/out/part-*' | wc -l >out; hog fs -rm -r /out"
	const catCat = "streaming -mapper cat -reducer cat -output out -input "
	return append([]comparison{
		embedded("sort", "tera", true, 2, "run sort tera out", versus(duckDB, "input=tera; "+duckSort), versus(gnuSort, "sort --parallel=2 -S 4G -o out tera")),
		embedded("wordcount", "text", false, 2, "run wordcount text out", versus(duckDB, "input=text; "+duckCount)),
		embedded("grep", "word", true, 2.5, `run grep --pattern "$(<word)" text out`, versus(gnuGrep, `grep -F "$(<word)" text >out`)),
		embedded("wordcount-1KB", "small", false, 0, "run wordcount small out", versus(duckDB, "input=small; "+duckCount)),
		embedded("streaming-cat", "tera", true, 0, catCat+"tera", versus(hogSort, "HOG_HOME=none hog run sort tera out")),
		onCluster("sort", "tera", true, 3, 2),
		onCluster("wordcount", "text", false, 8, 8),
		{name: "streaming-wordcount", setup: "need text; hog fs -put -f text /text", peers: onSpark("pipe text"), hogs: []contender{
			awkCount("hog.count", `'{ for (i = 1; i <= NF; i++) print \$i }'`),
			awkCount("aggregate", `-v OFS=: -v 'ORS=\t1\n' '{ for (i = 1; i <= NF; i++) print \"LongValueSum\", \$i }'`),
		}},
		{name: "one-task", brief: true, peers: onSpark("task"), hogs: []contender{
			{label: "from an open client", target: 2, run: submitOneTask, after: countRows},
			{label: "as a whole command", target: 1, run: script("exec hog run teragen --rows 1 /out"), after: countRows},
		}},
		{name: "go-tasks", peers: onTaskVine(o.tasks), hogs: []contender{{
			label: fmt.Sprint(o.tasks, " empty"), target: 5, run: script(fmt.Sprintf("hog run teragen --rows 0 --maps %d /out", o.tasks)), after: countParts,
		}}},
		{name: "shell-tasks", setup: fmt.Sprintf("seq %d | hog fs -put - /lines", o.tasks/10), peers: onTaskVine(o.tasks / 10), hogs: []contender{{
			label: fmt.Sprint(o.tasks/10, " empty"), target: 1, after: countParts,
			run: script("hog streaming -input /lines -output /out -inputformat org.apache.hadoop.mapred.lib.NLineInputFormat -numReduceTasks 0 -mapper 'sh -c :'"),
		}}},
	}, fileComparisons(o)...)
}

func fileComparisons(o options) []comparison {
	names := fmt.Sprintf("[00000-%05d]", o.smallFiles-1)
	putFiles := func(dir string) string {
		return curlPut + many + "-T 'files/" + names + "' " + filer + dir + "/ >/dev/null"
	}
	removeFiles := func(dir string) string { return curl + "-X DELETE '" + filer + dir + "?recursive=true'" }
	const store = "need files; hog fs -test -d /files || hog fs -put files /files"
	label := fmt.Sprint(o.smallFiles, " of 1 KB")
	pair := func(name, setup string, target float64, hog, peer contender) comparison {
		hog.target, peer.peer = target, seaweed
		return comparison{name: name, setup: setup, ordered: true, brief: name == "small-list", hogs: []contender{hog}, peers: []contender{peer}}
	}
	return []comparison{
		pair("put", "need text", 3,
			contender{label: "until two pilots and home have it", run: putEverywhere("text", "/big"), after: "hog fs -get /big out; hog fs -rm /big"},
			contender{run: script(curlPut + "-T text " + filer + "/big"), after: curl + "-o out " + filer + "/big; " + removeFiles("/big")}),
		pair("get", "need text; hog fs -put -f text /text; "+curlPut+"-T text "+filer+"/text", 3,
			contender{run: script("hog fs -get /text out")}, contender{run: script(curl + "-o out " + filer + "/text")}),
		pair("small-put", "need files", 2,
			contender{label: label, run: putEverywhere("files", "/new"), after: "hog fs -get /new out; hog fs -rm -r /new"},
			contender{run: script(putFiles("/new")), after: "mkdir out; " + curl + many + "-o 'out/#1' '" + filer + "/new/" + names + "'; " + removeFiles("/new")}),
		pair("small-list", store+"; "+putFiles("/files"), 2,
			contender{label: label, run: script("hog fs -ls /files >listed"), after: "grep -o '/files/[0-9]*' listed >out"},
			contender{run: script(curl + "-H 'Accept: application/json' -o listed '" + filer + "/files/?limit=100000'"), after: "grep -o '/files/[0-9][0-9]*' listed >out"}),
		{name: "small-wordcount", setup: store, peers: onSpark("wordcount files"), hogs: []contender{
			{label: label, target: 2, run: script("hog run wordcount /files /out"), after: fetchOut},
		}},
		pair("small-remove", "need files", 2,
			contender{label: label, before: "hog fs -put files /old; hog fs -setrep -w 2 /old", run: script("hog fs -rm -r /old"), after: "hog fs -test -e /old || echo gone >out"},
			contender{before: putFiles("/old"), run: script(removeFiles("/old")), after: curl + filer + "/old/00000 || echo gone >out"}),
	}
}

const idlePilot = "idle-pilot"

func comparisonNames() (names []string) {
	for _, c := range comparisons(options{}) {
		names = append(names, c.name)
	}
	return append(names, idlePilot)
}
