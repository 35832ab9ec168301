package io.jmpi.launcher;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.JvmOptions;
import io.jmpi.runtime.jvm.Program;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The arguments of {@code jmpirun}, split into its own options and the program, which picocli must never see. */
record RunArguments(List<String> options, @Nullable Program program, boolean namesJava) {
    static RunArguments split(List<String> args, CommandSpec launcher) {
        Deque<String> rest = new ArrayDeque<>(args);
        List<String> options = new ArrayList<>();
        List<String> javaArgs = new ArrayList<>();
        String java = null;
        while (!rest.isEmpty()) {
            String arg = rest.remove();
            if (java == null && Program.isJava(arg)) {
                java = arg;
            } else if (Program.isTarget(arg)) {
                javaArgs.add(arg);
                javaArgs.addAll(rest);
                String classPath = System.getenv().getOrDefault("CLASSPATH", ".");
                return new RunArguments(
                        options, Program.parse(java == null ? "java" : java, javaArgs, classPath), java != null);
            } else if (java != null || arg.equals("-jar") || JvmOptions.isOne(arg)) {
                javaArgs.add(takeJvmOption(arg, rest));
            } else if (!arg.equals("--")) {
                options.addAll(takeOption(arg, rest, launcher));
            }
        }
        return new RunArguments(options, null, java != null);
    }

    /** Cuts the arguments at each lone colon, which begins another program. */
    static List<List<String>> segments(List<String> args) {
        List<List<String>> segments = new ArrayList<>(List.of(new ArrayList<>()));
        for (String arg : args) {
            if (arg.equals(":")) {
                segments.add(new ArrayList<>());
            } else {
                segments.getLast().add(arg);
            }
        }
        return segments;
    }

    /** Returns {@code arg} as the parser spells it, with its values, which are removed from {@code rest}. */
    static List<String> takeOption(String arg, Deque<String> rest, CommandSpec launcher) {
        String option = respell(arg, launcher);
        OptionSpec spec = launcher.optionsMap().get(option);
        List<String> taken = new ArrayList<>(List.of(option));
        while (spec != null && taken.size() <= spec.arity().min() && !rest.isEmpty()) {
            taken.add(rest.remove());
        }
        if (option.equals(LaunchOptions.DEBUG)
                && !rest.isEmpty()
                && LaunchOptions.RANK_LIST.matcher(rest.element()).matches()) {
            taken.add(rest.remove());
        }
        // MPICH's form is -genv NAME VALUE.
        if (option.endsWith("env") && taken.size() == 2 && !taken.getLast().contains("=") && !rest.isEmpty()) {
            return List.of(option, taken.getLast() + "=" + rest.remove());
        }
        return taken;
    }

    /** Any option may have one dash or two. */
    static String respell(String arg, CommandSpec launcher) {
        String other = arg.startsWith("--") ? arg.substring(1) : "-" + arg;
        return arg.startsWith("-") && !isOption(arg, launcher) && isOption(other, launcher) ? other : arg;
    }

    static boolean isOption(String arg, CommandSpec command) {
        return command.optionsMap().containsKey(arg.split("=", 2)[0]);
    }

    /** Returns {@code option} joined with its value, if it takes one, which is removed from {@code rest}. */
    static String takeJvmOption(String option, Deque<String> rest) {
        try {
            return JvmOptions.take(option, rest);
        } catch (IllegalArgumentException e) {
            throw new LaunchException(String.valueOf(e.getMessage()), e);
        }
    }
}
