package io.jmpi.runtime.jvm;

import java.util.Deque;
import java.util.Set;

/** Recognises the options of {@code java} among other arguments. */
public final class JvmOptions {
    private static final Set<String> CLASS_PATH = Set.of("-cp", "-classpath", "--class-path");

    /** The options that javac needs as well. */
    private static final Set<String> MODULE_SYSTEM = Set.of(
            "-p",
            "--module-path",
            "--upgrade-module-path",
            "--add-modules",
            "--add-exports",
            "--add-reads",
            "--limit-modules",
            "--patch-module");

    private static final Set<String> OTHERS_WITH_VALUE = Set.of("--add-opens", "--enable-native-access");

    private static final Set<String> OTHERS = Set.of(
            "-ea",
            "-da",
            "-esa",
            "-dsa",
            "-enableassertions",
            "-disableassertions",
            "-enablesystemassertions",
            "-disablesystemassertions",
            "-agentlib",
            "-agentpath",
            "-javaagent",
            "-server",
            "-verbose",
            "--enable-preview",
            "--finalization",
            "--illegal-native-access",
            "--sun-misc-unsafe-memory-access");

    private JvmOptions() {}

    public static boolean isOne(String arg) {
        return arg.startsWith("-D") || arg.startsWith("-X") || OTHERS.contains(name(arg)) || takesValue(name(arg));
    }

    /**
     * Returns an option as one argument. If its value is a separate argument, that is removed from {@code rest}.
     *
     * @throws IllegalArgumentException if the value is missing
     */
    public static String take(String option, Deque<String> rest) {
        if (!takesValue(option)) {
            return option;
        }
        if (rest.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        // Only the long names allow the form with an equals sign.
        String longName = option.equals("-p") ? "--module-path" : setsClassPath(option) ? "--class-path" : option;
        return longName + "=" + rest.remove();
    }

    static boolean setsClassPath(String arg) {
        return CLASS_PATH.contains(name(arg));
    }

    public static boolean shapesModules(String arg) {
        return MODULE_SYSTEM.contains(name(arg));
    }

    /** Whether the option lets the JVM find classes in places other than the class path. */
    public static boolean extendsClassSearch(String option) {
        return shapesModules(option)
                || option.startsWith("-javaagent")
                || option.startsWith("-Xbootclasspath")
                || option.startsWith("-Djava.system.class.loader");
    }

    private static boolean takesValue(String arg) {
        return CLASS_PATH.contains(arg) || MODULE_SYSTEM.contains(arg) || OTHERS_WITH_VALUE.contains(arg);
    }

    private static String name(String arg) {
        int end = arg.indexOf(arg.startsWith("--") ? '=' : ':');
        return end < 0 ? arg : arg.substring(0, end);
    }
}
