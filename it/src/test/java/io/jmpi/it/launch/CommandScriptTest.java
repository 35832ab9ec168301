package io.jmpi.it.launch;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the scripts in {@code bin} hand to the launcher's JVM, which here is a mock that prints its environment. */
class CommandScriptTest {
    private static final List<String> AWKWARD = List.of(
            "app.mode=fast",
            "with-dash=a=b",
            "-u=PATH",
            "two words=$HOME ${HOME} `id` $(id) \\n \\ '\"' #",
            "LINES_OF_TEXT=one\ntwo\n\n",
            "EMPTY=",
            "BASH_FUNC_module%%=() {  echo 'loaded';\n}",
            "IFS=:",
            "PS1=prompt",
            "OPTIND=7",
            "PWD=/nowhere",
            "OLDPWD=/gone",
            "SHLVL=41",
            "_=/caller",
            "JAVA_HOME=/not/a/jdk",
            "jmpi_root=theirs",
            "jmpi_entry_1=theirs");

    @TempDir
    Path folder;

    private Path tools;
    private List<String> needed;

    @BeforeEach
    void mockTheJdk() throws IOException {
        tools = Files.createDirectories(folder.resolve("a=b jdk/bin"));
        Files.writeString(tools.resolveSibling("release"), "JAVA_VERSION=\"25\"\n");
        mock("java", "cat /proc/$$/environ");
        mock("javac", "");
        needed = List.of("PATH=" + tools + ":" + System.getenv("PATH"), "JMPI_NO_BUILD=1", "JMPI_NO_ARCHIVES=1");
    }

    /** {@code /bin/sh} is dash on some systems, and bash on others. */
    @ParameterizedTest
    @ValueSource(strings = {"sh", "bash --posix"})
    void theEnvironmentArrivesUnchanged(String shell) {
        List<String> given = new ArrayList<>(needed);
        given.addAll(AWKWARD);

        assertThat(environmentAfter(shell, needed)).isEqualTo(needed);
        assertThat(environmentAfter(shell, given)).isEqualTo(given);
    }

    @Test
    void bytesThatAreNoTextArriveUnchanged() throws IOException {
        mock("java", "printf %s \"$BYTES\" | od -An -tx1");

        assertThat(inShell("LC_ALL=C.UTF-8 BYTES=$(printf '\\377\\047\\303') exec \"$0\""))
                .isEqualTo(" ff 27 c3\n");
    }

    @Test
    void noValueIsOnACommandLine() throws IOException {
        Path calls = folder.resolve("calls");
        mock("env", "echo \"$*\" >>'" + calls + "'; exec /usr/bin/env \"$@\"");

        assertThat(inShell("TOKEN=hidden exec \"$0\"")).contains("TOKEN=hidden");
        assertThat(calls).content().contains("io.jmpi.launcher.Jmpirun").doesNotContain("hidden");
    }

    @Test
    void anEnvWithoutItsOptionSStillStartsTheLauncher() throws IOException {
        mock("env", "echo 'env: invalid option -- S' >&2; exit 125");

        assertThat(inShell("COLOUR=red exec \"$0\"")).contains("COLOUR=red");
    }

    @Test
    void onlyAnArgumentThatIsNotAsciiChangesTheLocale() {
        assertThat(inShell("LC_ALL=C exec \"$0\" plain").split("\0"))
                .filteredOn(entry -> entry.startsWith("LC_ALL="))
                .containsExactly("LC_ALL=C");
        assertThat(inShell("LC_ALL=C exec \"$0\" \"$(printf '\\303\\251')\"").split("\0"))
                .filteredOn(entry -> entry.startsWith("LC_ALL="))
                .containsExactly("LC_ALL=C.UTF-8");
    }

    @Test
    void theUsersSignalsDoNotEndALauncherThatIsStarting() throws IOException {
        mock("java", "kill -USR1 $$; kill -USR2 $$; echo alive");

        // A signal that this JVM ignores would stay ignored, and hide a script that forgot it.
        assertThat(inShell("exec env --default-signal=USR1,USR2 \"$0\"")).isEqualTo("alive\n");
    }

    private List<String> environmentAfter(String shell, List<String> given) {
        List<String> command = new ArrayList<>(given);
        command.addAll(List.of(shell.split(" ")));
        command.add(Jmpirun.ROOT.resolve("bin/jmpirun").toString());
        return List.of(stdoutOf(command).split("\0"));
    }

    /** Runs shell text, in which {@code $0} is {@code bin/jmpirun}. */
    private String inShell(String text) {
        List<String> command = new ArrayList<>(needed);
        command.addAll(List.of("sh", "-c", text, Jmpirun.ROOT + "/bin/jmpirun"));
        return stdoutOf(command);
    }

    private static String stdoutOf(List<String> variablesAndCommand) {
        Jmpirun.Result result = Jmpirun.command("env", "-i")
                .args(variablesAndCommand.toArray(String[]::new))
                .run();
        assertThat(result.assertSuccess().stderr()).isEmpty();
        return result.stdout();
    }

    private void mock(String name, String text) throws IOException {
        Files.writeString(tools.resolve(name), "#!/bin/sh\n" + text + "\n");
        Files.setPosixFilePermissions(tools.resolve(name), PosixFilePermissions.fromString("rwx------"));
    }
}
