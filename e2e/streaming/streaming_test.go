package streaming_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/e2e/internal/rig"
)

// A place runs streaming jobs on paths that are relative to the terminal's directory, or to the owner's.
type place struct {
	*rig.Hog
	cluster bool
	jobs    int
}

// inBothPlaces runs a test embedded, and then on a cluster with small blocks.
func inBothPlaces(t *testing.T, test func(*testing.T, *place)) {
	t.Run("embedded", func(t *testing.T) { test(t, &place{Hog: rig.New(t)}) })
	t.Run("cluster", func(t *testing.T) { test(t, &place{Hog: rig.Local(t, "--sites", "2", "--pilots", "2"), cluster: true}) })
}

func (p *place) put(name, content string) {
	if p.Write(name, content); p.cluster {
		p.OK("fs", "-put", "--block-size", "64KiB", name, name)
	}
}

// output runs a command that takes an output last, and returns a local directory with that output.
func (p *place) output(args ...string) string {
	p.jobs++
	out := fmt.Sprint("out", p.jobs)
	if p.OK(append(args, out)...); p.cluster {
		p.OK("fs", "-get", out, out)
	}
	return p.Path(out)
}

func (p *place) stream(args ...string) string {
	return p.output(slices.Concat([]string{"streaming"}, args, []string{"-output"})...)
}

func names(t *testing.T, dir string) string {
	return rig.Shell(t, `cd "$1"; find . -type f | cut -c3- | sort | xargs`, dir)
}

func TestFilesInAndOut(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, p *place) {
		p.put("a", "1\n2\n3\n")
		p.put("empty", "")

		t.Run("side files", func(t *testing.T) {
			const write = `sh -c 'cd $mapreduce_task_output_dir; mkdir d; seq 20000 > d/$mapred_task_is_map$mapred_task_partition; touch d/e$mapred_task_is_map$mapred_task_partition; cat'`
			out := p.stream("-D", "hog.block-size=16KiB", "-input", "a,empty", "-mapper", write, "-reducer", write)
			require.Equal(t, "_SUCCESS d/efalse0 d/etrue0 d/etrue1 d/false0 d/true0 d/true1 part-00000\n", names(t, out))
			require.Equal(t, "1\t\n2\t\n3\t\n", rig.Read(t, out+"/part-00000"))
			rig.Shell(t, `for f in true0 true1 false0; do seq 20000 | cmp - "$1/d/$f"; done`, out)
			p.Fails(1, []string{"two tasks wrote same"}, "streaming", "-input", "a,empty", "-output", "clash",
				"-mapper", `sh -c 'touch $mapreduce_task_output_dir/same'`, "-reducer", "NONE")
		})
		t.Run("side files of one mapper after another", func(t *testing.T) {
			const write = `sh -c 'd=$mapreduce_task_output_dir; ls -A $d; mkdir $d/d$mapred_task_partition; cd $d/d*; echo x > result; ln -s $PWD/result latest'`
			out := p.stream("-D", "mapred.max.split.size=2", "-input", "a", "-mapper", write, "-reducer", "NONE")
			require.Equal(t, "_SUCCESS d0/latest d0/result d1/latest d1/result d2/latest d2/result part-00000 part-00001 part-00002\n", names(t, out))
			require.Equal(t, "x\nx\nx\n", rig.Shell(t, `cat "$1"/part-* "$1"/d*/latest`, out))
		})
		t.Run("a mapper for each file", func(t *testing.T) {
			out := p.stream("-input", "a,empty", "-mapper", "wc -l", "-numReduceTasks", "0")
			require.Equal(t, map[string]string{"part-00000": "3\t\n", "part-00001": "0\t\n"}, readParts(t, out))
		})
		t.Run("a comma in a setting", func(t *testing.T) {
			out := p.stream("-D", "hog.env=LIST=a,b", "-input", "a", "-mapper", "printenv LIST", "-numReduceTasks", "0")
			require.Equal(t, "a,b\t\n", rig.Read(t, out+"/part-00000"))
		})
		t.Run("split sizes", func(t *testing.T) {
			const mapper = `sh -c 'echo $map_input_start $map_input_length $(cat)'`
			out := p.stream("-D", "mapred.max.split.size=3", "-input", "a", "-mapper", mapper)
			require.Equal(t, "0 3 1 2\t\n3 3 3\t\n", rig.Read(t, out+"/part-00000"))
			out = p.stream("-D", "mapred.map.tasks=6", "-D", "mapred.min.split.size=4", "-input", "a", "-mapper", mapper)
			require.Equal(t, "0 4 1 2 3\t\n4 2\t\n", rig.Read(t, out+"/part-00000"))
		})
		t.Run("a directory of modules", func(t *testing.T) {
			rig.Need(t, "python3")
			p.Write("lib/deep/word.py", "WORD = 'deep'\n")
			p.Write("beside.py", "WORD = 'beside'\n")
			p.Write("map.py", "import beside, lib.deep.word\nprint(beside.WORD, lib.deep.word.WORD)\n")
			out := p.stream("-files", "lib,*.py", "-input", "a", "-mapper", "python3 map.py")
			require.Equal(t, "beside deep\t\n", rig.Read(t, out+"/part-00000"))
		})
		t.Run("formats across blocks", func(t *testing.T) {
			text := rig.GoSource(t, 600_000)
			p.put("text", text)
			want := rig.SortLines(text)
			for _, flags := range [][]string{{"--output-format", "sequence"}, {"--output-format", "sequence", "--compress", "zstd"}, {"--compress", "deflate"}} {
				packed := filepath.Base(p.output(slices.Concat([]string{"run", "--block-size", "20KiB"}, flags, []string{"sort", "text"})...))
				read := []string{"run", "--split-size", "50KiB", "--reduces", "1", "sort"}
				if flags[1] == "sequence" {
					read = append(read, "--input-format", "sequence")
				}
				rig.Same(t, want, rig.Read(t, p.output(append(read, packed)...)+"/part-00000"))
			}
		})
	})
}

func TestArchiveIsUnpackedOnceAPilot(t *testing.T) {
	p := &place{Hog: rig.Local(t, "--sites", "1", "--pilots", "1"), cluster: true}
	p.put("in", "\n")
	pack := func(word string) {
		p.Write("env/word", word)
		rig.Shell(t, `cd "$1"; tar czf env.tgz -C env .`, p.Dir)
	}
	look := func(archive string) string {
		return rig.Read(t, p.stream("-archives", archive+"#env", "-input", "in", "-mapper", `sh -c 'echo $(cat env/word; realpath env)'`)+"/part-00000")
	}
	pack("one")
	first := look("env.tgz")
	require.True(t, strings.HasPrefix(first, "one/"), first)
	require.Equal(t, first, look("env.tgz"))
	pack("two")
	require.True(t, strings.HasPrefix(look("env.tgz"), "two/"))

	p.OK("fs", "-put", "env.tgz", "/env.tgz")
	stored := look("hdfs:///env.tgz")
	require.Equal(t, stored, look("hdfs:///env.tgz"))
}

func TestExitStatusAndMessages(t *testing.T) {
	h := rig.New(t)
	h.Write("in/data", "a\n")
	h.Write("nested/sub/data", "a\n")
	h.Write("zero.gz", "")
	h.Write("_hidden", "a\n")
	h.Write("long", "a\n"+strings.Repeat("x", 64<<20+1))
	job := func(input string, more ...string) []string {
		return slices.Concat([]string{"streaming"}, more, []string{"-input", input, "-output", "out"})
	}
	h.Fails(5, []string{"absent does not exist"}, job("absent")...)
	h.Fails(5, []string{"_hidden does not exist"}, job("_hidden")...)
	h.Fails(5, []string{"subdirectory nested/sub"}, job("nested")...)
	h.Fails(5, []string{"already exists"}, "streaming", "-input", "in", "-output", "nested")
	h.Fails(1, []string{"needs -input and -output"}, "streaming")
	h.Fails(1, []string{"com.example.Mapper is a Java class"}, job("in", "-mapper", "com.example.Mapper")...)
	h.Fails(1, []string{"hog.NAME", "-colour"}, job("in", "-D", "hog.colour=red")...)
	h.Fails(1, []string{"absent.py, which is to go to the tasks"}, job("in", "-files", "absent.py")...)
	h.Fails(1, []string{`"../up" cannot be the name`}, job("in", "-files", "in/data#../up")...)
	h.Fails(1, []string{"cannot be unpacked"}, job("in", "-archives", "in/data")...)
	h.Fails(1, []string{"both as a file and as an archive"}, job("in", "-files", "zero.gz", "-archives", "zero.gz")...)
	h.Fails(1, []string{"zero.gz: it cannot be read as gzip: unexpected EOF"}, job("zero.gz", "-mapper", "cat")...)
	h.Fails(1, []string{h.Path("long"), "line at byte 2 is longer"}, job("long", "-mapper", "cat")...)
	h.Fails(1, []string{"it hung"}, job("in", "-D", "mapreduce.task.timeout=100", "-mapper", "sleep 600")...)
	h.Fails(1, []string{"exit status 7", "the last words", "reading " + h.Path("in/data")}, job("in", "-mapper", `sh -c 'echo the last words >&2; exit 7'`)...)
	require.NoDirExists(t, h.Path("out"))
}

func TestLongestLine(t *testing.T) {
	h := rig.New(t)
	line := strings.Repeat("x", 64<<20)
	h.Write("in", "a\n"+line+"\n")
	h.OK("streaming", "-input", "in", "-output", "out", "-mapper", "cat", "-reducer", "cat")
	rig.Same(t, "a\t\n"+line+"\t\n", rig.Read(t, h.Path("out/part-00000")))
}

func writeJar(t *testing.T, path, class string) {
	file, err := os.Create(path)
	require.NoError(t, err)
	jar := zip.NewWriter(file)
	_, err = jar.Create(class)
	require.NoError(t, errors.Join(err, jar.Close(), file.Close()))
}

func TestScriptForHadoopRunsUnchanged(t *testing.T) {
	h := rig.Local(t, "--sites", "1", "--pilots", "1")
	h.OK("hadoop", "link", "bin")
	h.Write("words", "b\na\n")
	writeJar(t, h.Path("renamed.jar"), "org/apache/hadoop/streaming/StreamJob.class")
	writeJar(t, h.Path("my-streaming-app.jar"), "com/example/Main.class")
	got := rig.Shell(t, `cd "$1"; export HOG_HOME=$2 PATH=$1/bin:$PATH
		hadoop version | sed -n 1p
		hdfs dfs -put words in0
		hadoop --config /etc/hadoop jar /opt/hadoop/tools/lib/hadoop-streaming-*.jar -input in0 -output in1 -mapper cat
		yarn jar renamed.jar -input in1 -output in2 -mapper 'tr ab cd'
		mapred streaming -input in2 -output in3 -mapper 'tr c e'
		hadoop fs -cat 'in3/part-*'
		hadoop jar my-streaming-app.jar 2>&1 || echo "status $?"
		yarn application -list 2>&1 || echo "status $?"`, h.Dir, h.Home)
	require.Regexp(t, "^Hadoop 3.4.2\nd\t\ne\t\n"+
		"hog: my-streaming-app.jar is not a streaming jar.*`mapred streaming`.*\nstatus 1\nhog: .*yarn application` is not a command.*\nstatus 1\n$", got)
}

func TestAttemptsCountFromZeroAndAKilledOneShowsItsLog(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Write("in", "a\n")
	h.Write("retry.sh", "case $mapreduce_task_attempt_id in *_[01]) exit 1;; esac; echo ${mapreduce_task_attempt_id##*_}\n")
	h.OK("streaming", "-files", "retry.sh", "-input", "in", "-output", "out", "-mapper", "sh retry.sh")
	require.Equal(t, "2\t\n", rig.Read(t, h.Path("out/part-00000")))

	h.Write("hang.sh", "echo about to sleep >&2; sleep 600\n")
	result := h.Run("streaming", "-D", "mapreduce.task.timeout=1000", "-files", "hang.sh", "-input", "in", "-output", "hung", "-mapper", "sh hang.sh")
	require.Regexp(t, "(?s)"+h.Path("in")+": it hung.*about to sleep", result.Stderr)
	h.Write("fail.sh", "echo said once >&2; exit 1\n")
	result = h.Run("streaming", "-files", "fail.sh", "-input", "in", "-output", "failed", "-mapper", "sh fail.sh")
	require.Equal(t, 1, strings.Count(result.Stderr, "said once"), result.Stderr)
}

func TestAMapperThatPrintsNothingStillHasAPart(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.OK("streaming", "-input", h.Write("in", "a\n"), "-output", "out", "-numReduceTasks", "0", "-mapper", "true")
	require.FileExists(t, h.Path("out/part-00000"))
}
