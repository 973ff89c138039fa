//go:build npm

package gateway

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/treelang/treelang/policy"
)

// node runs a script in the directory where "make test-gateway-clients" installs the packages.
func node(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "node", args...)
	if cmd.Dir = os.Getenv("NPM_CLIENTS"); cmd.Dir == "" {
		t.Fatal("NPM_CLIENTS is not set: run make test-gateway-clients")
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%.4000s", err, out)
	}
	return string(out)
}

// The other scenarios are for resources, prompts, completion, logging and sampling, which
// the gateway does not offer, or need a tool with one exact schema or question.
func TestNPMConformance(t *testing.T) {
	g := inFront(t, Options{Plans: NewPlans(t.TempDir()), Policy: &policy.Policy{Confirm: []string{"up.pid"}}}, process("up", "upstream"))
	c := connect(t, g)
	for name, plan := range map[string]string{ // the tools that the scenarios call
		"test_simple_text":            `up.echo("some text")`,
		"test_image_content":          "up.media()[1]",
		"test_audio_content":          "up.media()[2]",
		"test_embedded_resource":      "up.media()[3]",
		"test_multiple_content_types": "up.media()",
		"test_tool_with_progress":     "up.steps(2)",
		"test_elicitation":            "def main(message: str):\n    return up.pid()",
		"test_error_handling":         "1 / up.echo(0)",
	} {
		c.save(name, plan).says("Saved")
	}
	url := listen(t, g, HTTPOptions{})
	for _, scenario := range []string{
		"server-initialize", "ping", "tools-list", "tools-call-simple-text", "tools-call-image", "tools-call-audio",
		"tools-call-embedded-resource", "tools-call-mixed-content", "tools-call-error", "tools-call-with-progress",
		"tools-call-elicitation", "server-sse-multiple-streams", "dns-rebinding-protection",
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			out := node(t, filepath.FromSlash("node_modules/@modelcontextprotocol/conformance/dist/index.js"), "server", "--url", url, "--scenario", scenario)
			if !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).MatchString(out) {
				t.Error(out)
			}
		})
	}
}

func TestNPMTypeScriptClient(t *testing.T) {
	script, err := os.ReadFile("testdata/client.mjs")
	if err != nil {
		t.Fatal(err)
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	g := inFront(t, Options{Plans: NewPlans(t.TempDir()), Policy: &policy.Policy{Confirm: []string{"up.pid"}}}, process("up", "upstream"))
	t.Setenv("GATEWAY_URL", listen(t, g, HTTPOptions{}))
	t.Setenv("GATEWAY_COMMAND", self)
	t.Setenv(roleVariable, "gateway")
	t.Setenv(journalVariable, t.TempDir())
	if out := node(t, "--input-type=module", "--eval", string(script)); out != "stdio works\nhttp works\n" {
		t.Error(out)
	}
}
