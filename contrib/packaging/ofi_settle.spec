# SPDX-License-Identifier: BSD-2-Clause
# For EL and SUSE: rpmbuild -tb ofi_settle-VERSION.tar.gz

# The plugins and their engine are private to this package.
%global __provides_exclude_from ^%{_libdir}/(libfabric|%{name})/
%global __requires_exclude ^libofi_settle-

Name:           ofi_settle
Version:        0.1.0
Release:        1%{?dist}
Summary:        Provider for libfabric that completes every operation exactly once
License:        BSD-2-Clause
%if 0%{?suse_version}
Group:          System/Libraries
%endif
Source0:        %{name}-%{version}.tar.gz
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig
BuildRequires:  pkgconfig(json-c) >= 0.14
BuildRequires:  pkgconfig(libfabric) >= 1.17
%if 0%{?suse_version}
Requires:       libfabric1 >= 1.17
%else
Requires:       libfabric >= 1.17
%endif

%description
A libfabric plugin over the verbs and tcp providers. It gives an application
back every operation that it posted, also when an endpoint closes, a peer dies
or a send is canceled. It does nothing until FI_PROVIDER or FI_HOOK selects it.

%package devel
Summary:        Header for the extension calls of ofi_settle
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The header, pkg-config file and manual for applications that call the
extensions of ofi_settle. Other applications do not need them.

%prep
%setup -q

%build
%configure --disable-silent-rules
%make_build

%install
%make_install
# Programs, their completions and their manuals; rpm compresses the latter.
(cd %{buildroot} && find . -type f \( -path '.%{_bindir}/*' -o \
    -path '.%{_datadir}/*' \) -not -path '.%{_mandir}/man3/*') |
    sed -e 's/^\.//' -e '\|^%{_mandir}/|s/$/*/' >main.files

%files -f main.files
%license COPYING
%doc README.md CHANGELOG.md
%dir %{_libdir}/libfabric
%{_libdir}/libfabric/*-fi.so
%{_libdir}/%{name}/

%files devel
%{_includedir}/rdma/*.h
%{_libdir}/pkgconfig/*.pc
%{_mandir}/man3/*

%changelog
* Fri Dec 25 2026 Ofisettle maintainers <maintainers@users.noreply.ofisettle.example> - 0.1.0-1
- First release.
