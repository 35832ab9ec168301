package io.jmpi.launcher;

import io.jmpi.MpiException;
import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.bootstrap.protocol.Version;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** What the commands share: how they parse, and how they report a user's mistake. */
final class Commands {
    private Commands() {}

    static CommandLine parser(Object command) {
        return new CommandLine(command)
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setUsageHelpWidth(100);
    }

    static String version() {
        return "jmpi " + Version.current();
    }

    static void warn(String text) {
        System.err.println("jmpirun: warning: " + text);
    }

    /** Prints a mistake as one line and returns the exit code for it. Any other exception is a bug, and is thrown. */
    static int report(String command, RuntimeException e) {
        if (e instanceof ParameterException) {
            System.err.println(command + ": " + e.getMessage() + suggestion(e) + "; see " + command + " --help");
        } else if (e instanceof LaunchException || e instanceof MpiException) {
            System.err.println(command + ": " + e.getMessage());
        } else {
            throw e;
        }
        return LaunchException.EXIT_CODE;
    }

    private static String suggestion(RuntimeException e) {
        List<String> similar = e instanceof UnmatchedArgumentException unknown ? unknown.getSuggestions() : List.of();
        return similar.isEmpty() ? "" : " (did you mean " + String.join(" or ", similar) + "?)";
    }
}
