package io.jmpi.launcher.program;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.JvmOptions;
import io.jmpi.runtime.jvm.Program;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reports a missing program once, before any rank starts. */
public final class ProgramCheck {
    private ProgramCheck() {}

    public static void check(AppContext app) {
        Program program = app.program();
        Path directory = app.directory();
        if (!Files.isDirectory(directory)) {
            throw new LaunchException("there is no folder " + directory + "; create it, or change --wdir");
        }
        if (!Files.isExecutable(directory.resolve(program.java()))) {
            throw new LaunchException("cannot run " + program.java() + "; write just java to use jmpirun's own");
        }
        try {
            if (program.form() == Program.Form.JAR) {
                checkJar(program, directory);
            } else if (program.form() == Program.Form.CLASS && app.classes().isEmpty()) {
                checkClass(program, directory);
            }
        } catch (IOException e) {
            throw new LaunchException("cannot read " + program.target() + " (" + e.getMessage() + ")", e);
        }
    }

    /** The entries of a class path, with {@code folder/*} expanded as {@code java} does it. */
    static List<Path> expand(String classPath, Path directory) throws IOException {
        List<Path> entries = new ArrayList<>();
        for (String text : classPath.split(File.pathSeparator, -1)) {
            Path entry = directory.resolve(text);
            Path folder = entry.resolveSibling("");
            if (entry.endsWith("*") && Files.isDirectory(folder) && Files.isReadable(folder)) {
                try (DirectoryStream<Path> jars = Files.newDirectoryStream(folder, "*.{jar,JAR}")) {
                    jars.forEach(entries::add);
                }
            } else {
                entries.add(entry);
            }
        }
        return entries;
    }

    static void checkFile(Path file) {
        if (!Files.isRegularFile(file)) {
            throw new LaunchException("there is no file " + file);
        }
    }

    private static void checkJar(Program program, Path directory) throws IOException {
        String file = program.target();
        checkFile(directory.resolve(file));
        if (program.mainClassOfJar(directory) == null) {
            throw new LaunchException(file + " has no Main-Class in its manifest; use -cp " + file + " CLASS");
        }
    }

    private static void checkClass(Program program, Path directory) throws IOException {
        if (program.jvmOptions().stream().anyMatch(JvmOptions::extendsClassSearch)) {
            return;
        }
        List<Path> entries = expand(program.classPath(), directory);
        URL[] urls = new URL[entries.size()];
        for (int i = 0; i < urls.length; i++) {
            urls[i] = entries.get(i).toUri().toURL();
        }
        String file = program.target().replace('.', '/') + ".class";
        try (URLClassLoader loader = new URLClassLoader(urls, ProgramCheck.class.getClassLoader())) {
            if (loader.findResource(file) == null && loader.getResource(file) == null) {
                throw new LaunchException("there is no class " + program.target() + " on the class path '"
                        + program.classPath() + "'; " + cure(program.target(), entries));
            }
        }
    }

    private static String cure(String target, List<Path> classPath) {
        if (target.endsWith(".jar")) {
            return "to run a jar, write -jar " + target;
        }
        if (target.endsWith(".class")) {
            return "name the class without .class";
        }
        for (Path entry : classPath) {
            if (!Files.exists(entry)) {
                return entry.toAbsolutePath() + " does not exist";
            }
        }
        return "give the class's full name, and its jar or folder with -cp";
    }
}
