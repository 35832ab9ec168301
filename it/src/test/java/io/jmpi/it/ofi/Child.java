package io.jmpi.it.ofi;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.it.Jmpirun;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A process under test, with none of libfabric's variables but those given. Closing it kills it. */
final class Child implements AutoCloseable {
    private final Process process;
    private final BufferedReader output;

    Child(Path folder, Map<String, String> variables, List<String> command) throws IOException {
        // A process that hangs must not outlive the test, whose thread may be stuck reading from it.
        List<String> limited = new ArrayList<>(List.of("timeout", "--foreground", "--signal=KILL", "110"));
        limited.addAll(command);
        ProcessBuilder builder =
                new ProcessBuilder(limited).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.matches("(FI|IPATH|HFI)_.*|JAVA_TOOL_OPTIONS"));
        builder.environment().putAll(variables);
        process = builder.start();
        output = process.inputReader();
    }

    /** Runs a command that must succeed, and returns its output. */
    static List<String> run(Path folder, Map<String, String> variables, List<String> command) throws Exception {
        try (Child child = new Child(folder, variables, command)) {
            return child.awaitExit(0);
        }
    }

    static List<String> run(Path folder, String... command) throws Exception {
        return run(folder, Map.of(), List.of(command));
    }

    /** The command for a JVM that has the tests' class path. */
    static List<String> java(List<String> options, Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Jmpirun.JAVA,
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(main.getName());
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        return command;
    }

    /** Puts a command in network and mount namespaces of its own, which the shell lines {@code setUp} furnish. */
    static List<String> isolated(String setUp, List<String> command) {
        String script = "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; " + setUp + "; exec \"$@\"";
        List<String> isolated = new ArrayList<>(List.of("unshare", "-rnm", "sh", "-ec", script, "sh"));
        isolated.addAll(command);
        return isolated;
    }

    String readLine() throws IOException {
        return output.readLine();
    }

    /** Sends SIGTERM to the command. */
    void terminate() {
        process.children().forEach(ProcessHandle::destroy);
    }

    /** Returns the rest of the output. */
    List<String> awaitExit(int expectedCode) throws InterruptedException {
        List<String> lines = output.lines().toList();
        assertThat(process.waitFor())
                .as("exit code after:%n%s", String.join("\n", lines))
                .isEqualTo(expectedCode);
        return lines;
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
    }
}
