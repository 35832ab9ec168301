package io.jmpi.launcher.program;

import java.io.File;
import java.nio.file.Path;
import java.util.List;

/**
 * What each rank runs.
 *
 * @param java the executable
 * @param jvmOptions each with its value in the same string
 * @param classPath the user's, without jmpi's jars
 */
public record Program(
        String java, List<String> jvmOptions, String classPath, Form form, String target, List<String> arguments) {
    /** A main class from jmpi's own jars. */
    public static Program builtIn(String main, List<String> jvmOptions, List<String> arguments) {
        String classPath = Installation.launcherJar().toString();
        return new Program(Installation.java(), jvmOptions, classPath, Form.CLASS, main, arguments);
    }

    /** With a folder in front of its class path. */
    public Program withClasses(Path folder) {
        return new Program(java, jvmOptions, folder + File.pathSeparator + classPath, form, target, arguments);
    }

    /** What the target is. */
    public enum Form {
        CLASS,
        JAR,
        SOURCE,
        /** The option that names the main module, such as {@code -m}. */
        MODULE,
        /** The first of some arguments that only {@code java} interprets: {@code --source}, an @file. */
        VERBATIM
    }
}
