package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// mention matches a hog command in backquotes, and typed one in a block.
	mention = regexp.MustCompile("`hog ([^`]+)`")
	block   = regexp.MustCompile("(?s)\n```\\w*\n(.*?)\n```")
	typed   = regexp.MustCompile(`(?m)(?:^|^\w+=\S+ |\$\()hog (.+?)\)?(?: +# .*)?$`)
	// synoptic matches what only a synopsis has.
	synoptic = regexp.MustCompile(`\[(--|flags|N\])|INPUT\.\.\.`)
	link     = regexp.MustCompile(`\]\(([^):#]+)[)#]`)

	commandName = regexp.MustCompile(`^[a-z][a-z-]*$`)
	longFlag    = regexp.MustCompile(`^\[?(--[a-z][a-z-]*)`)
	loneFlag    = regexp.MustCompile("`(--[a-z][a-z-]*)[^`]*`")
	testName    = regexp.MustCompile("`(Test\\w+)`| -run (\\w+) ")
)

func eachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	walks, err := filepath.Glob("../../examples/*/README.md")
	require.NoError(t, err)
	for _, path := range slices.Concat(pages, walks, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, string(text)) })
	}
}

// typedCommands returns what follows "hog" in each command of a page's blocks.
func typedCommands(text string) (lines []string) {
	for _, code := range block.FindAllStringSubmatch(text, -1) {
		for _, match := range typed.FindAllStringSubmatch(strings.ReplaceAll(code[1], "\\\n", ""), -1) {
			lines = append(lines, match[1])
		}
	}
	return lines
}

// The blocks that are fenced as sh are also run, by e2e/newcomer and e2e/each.
func TestDocsCommandsParse(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		t.Chdir(t.TempDir())
		for _, line := range slices.DeleteFunc(typedCommands(text), synoptic.MatchString) {
			t.Run(line, func(t *testing.T) { parse(t, "hog "+line) })
		}
	})
}

// This covers synopses and mentions too.
func TestDocsNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	root := newApp()
	eachPage(t, func(t *testing.T, _, text string) {
		lines := typedCommands(text)
		for _, match := range mention.FindAllStringSubmatch(text, -1) {
			lines = append(lines, match[1])
		}
		for _, line := range lines {
			command, rest := findCommand(root, wordsOf(t, line))
			if len(rest) > 0 && len(command.Commands) > 0 && command.ArgsUsage == "" {
				assert.NotRegexp(t, commandName, rest[0], "no such command: %s", line)
			}
			if command.Name == "fs" && len(rest) > 0 {
				assert.Contains(t, append(shellCommands(), "-help", "-D"), rest[0], line)
			}
			if end := slices.Index(rest, "--"); end >= 0 {
				rest = rest[:end]
			}
			for _, word := range rest {
				if flag := longFlag.FindStringSubmatch(word); flag != nil && !command.SkipFlagParsing {
					assert.Contains(t, flagNames(command), flag[1], line)
				}
			}
		}
	})
}

func TestFlagsThatDocsNameAloneExist(t *testing.T) {
	known := []string{"--config", "--loglevel", "--export"} // Hadoop's and Slurm's
	for command := range allCommands(newApp().Commands) {
		known = append(known, flagNames(command)...)
	}
	eachPage(t, func(t *testing.T, _, text string) {
		for _, match := range loneFlag.FindAllStringSubmatch(block.ReplaceAllString(text, ""), -1) {
			assert.True(t, slices.Contains(known, match[1]), match[0])
		}
	})
}

func TestDocsNameOnlyTestsThatExist(t *testing.T) {
	var tests []string
	declared := regexp.MustCompile(`(?m)^func Test\w+`)
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		tests = append(tests, declared.FindAllString(string(source), -1)...)
		return err
	}))
	all := strings.Join(tests, " ") + " "
	eachPage(t, func(t *testing.T, _, text string) {
		for _, match := range testName.FindAllStringSubmatch(text, -1) {
			assert.True(t, strings.Contains(all, match[1]+" ") && strings.Contains(all, match[2]), match[0])
		}
	})
}

func TestDocsLinkToFilesThatExist(t *testing.T) {
	eachPage(t, func(t *testing.T, path, text string) {
		for _, match := range link.FindAllStringSubmatch(block.ReplaceAllString(text, ""), -1) {
			if !strings.Contains(match[1], " ") {
				_, err := os.Stat(filepath.Join(filepath.Dir(path), match[1]))
				assert.NoError(t, err)
			}
		}
	})
}
