package io.jmpi.launcher.remote;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.launcher.hosts.Host;
import io.jmpi.launcher.hosts.SlurmAllocation;
import io.jmpi.launcher.program.Installation;
import io.jmpi.runtime.jvm.JvmCommand;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How an agent is started on another host. The remote command is the one word {@code sh}, and all else goes through
 * its stdin. So it does not matter whether the remote shell joins its arguments, as ssh does, or which login shell
 * reads them, and no command line holds the job's secret or the user's words.
 *
 * @param hostPrefix joined to the host's name
 * @param cure for when no agent answers, with the command in place of {@code %s}
 */
public record RemoteShell(List<String> words, String hostPrefix, String cure) {
    private static final String ASKS_NOTHING = "check that '%s' runs from here and asks nothing";

    /** It must not prompt, since many hosts start at once, and must give up by itself if the launcher is killed. */
    private static final RemoteShell SSH = new RemoteShell(
            List.of("ssh", "-T", "-x", "-o", "BatchMode=yes", "-o", "ConnectTimeout=60"), "", ASKS_NOTHING);

    /** The agent's step gets all that the job has on its node, and shares it with any step that holds the launcher. */
    private static final RemoteShell SRUN = new RemoteShell(
            List.of("srun", "-N1", "-n1", "--ntasks-per-node=1", "--overlap", "--whole", "--mpi=none"),
            "--nodelist=",
            "check that '%s' runs in this allocation, or give --rsh ssh");

    private static final Pattern WORD = Pattern.compile("\\G\\s*+((?:[^\\s'\"]|'[^']*+'|\"[^\"]*+\")++)\\s*+");

    /** The script's exit code if the host lacks the JDK or jmpi. */
    static final int NOT_INSTALLED = 90;

    public static RemoteShell choose(@Nullable String given, Map<String, String> environment) {
        if (given == null) {
            return SlurmAllocation.isPresent(environment) ? SRUN : SSH;
        }
        return given.equals("ssh")
                ? SSH
                : given.equals("srun") ? SRUN : new RemoteShell(split(given), "", ASKS_NOTHING);
    }

    /** The line that makes {@code sh} an agent. Nothing may follow until that answers, since {@code sh} reads ahead. */
    static String script() {
        // Ranks format numbers alike only in one locale. In one that is ASCII or not installed, a JVM garbles
        // arguments. A JVM refuses to start with two collectors, so we choose none if the login has.
        return """
                for file in %1$s %2$s; do [ -e "$file" ] || { echo "there is no file $file" >&2; exit %3$d; }; done; \
                %5$s case $(locale charmap 2>&1) in *ANSI_X3* | *:*) export LC_ALL=C.UTF-8 ;; esac; \
                case "$JAVA_TOOL_OPTIONS $JDK_JAVA_OPTIONS $_JAVA_OPTIONS" in \
                *-XX:+Use*GC* | *@* | *-XX:Flags=* | *-XX:VMOptionsFile=*) set -- ;; \
                *) set -- -XX:+UseSerialGC ;; esac; \
                exec %1$s -XX:TieredStopAtLevel=1 "$@" -XX:-UsePerfData -cp %2$s %4$s
                """.formatted(
                        quote(JvmCommand.java()),
                        quote(Installation.launcherJar().toString()),
                        NOT_INSTALLED,
                        HostAgent.class.getName(),
                        localeExports());
    }

    List<String> command(Host host) {
        List<String> command = new ArrayList<>(words);
        command.add(hostPrefix + (hostPrefix.isEmpty() ? host.login() : host.name()));
        command.add("sh");
        return command;
    }

    String name() {
        return words.getFirst();
    }

    String cureFor(Host host) {
        return cure.formatted(String.join(" ", command(host)));
    }

    private static String localeExports() {
        return System.getenv().entrySet().stream()
                .filter(variable -> variable.getKey().matches("LANG|LC_[A-Z]+"))
                .map(variable -> "export " + variable.getKey() + "=" + quote(variable.getValue()) + ";")
                .collect(Collectors.joining(" "));
    }

    /** At spaces outside quotes. Nothing is expanded. */
    private static List<String> split(String command) {
        List<String> words = new ArrayList<>();
        int end = 0;
        for (Matcher word = WORD.matcher(command); word.find(); end = word.end()) {
            words.add(word.group(1).replaceAll("'([^']*)'|\"([^\"]*)\"", "$1$2"));
        }
        if (words.isEmpty() || end < command.length()) {
            throw new LaunchException("--rsh takes a command with every quote closed, as in --rsh 'ssh -p 2222'");
        }
        return words;
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
