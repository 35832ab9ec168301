<?xml version="1.0"?>
<!DOCTYPE suppressions PUBLIC "-//Checkstyle//DTD SuppressionFilter Configuration 1.2//EN"
    "https://checkstyle.org/dtds/suppressions_1_2.dtd">
<suppressions>
  <!-- Names such as Init and int2 are Open MPI's. -->
  <suppress checks="MethodName|ConstantName" files="[/\\]MPI\.java$"/>
</suppressions>
