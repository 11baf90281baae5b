-- The second delivery.

-- No category changed, so none is delivered.
DELETE FROM IMP.Categories;

-- The tea is dearer, the jam is discontinued, the rye is new, and stock has moved.
DELETE FROM IMP.Products;
INSERT INTO IMP.Products (ProductID, ProductName, CategoryID, UnitPrice, UnitsInStock, Discontinued) VALUES
    (1, 'Smoked Green Tea', 1, 13.00, 70, '0'),
    (2, 'Quince Cordial', 1, 8.00, 20, '0'),
    (3, 'Pickled Walnuts', 2, 6.40, 90, '0'),
    (4, 'Sea Buckthorn Jam', 2, 5.25, 0, '1'),
    (5, 'Toasted Buckwheat', 3, 3.00, 160, '0'),
    (6, 'Cracked Rye', 3, 2.20, 120, '0');

-- COPKE has more credit, DREIL has moved, and TIDEW has closed its account.
DELETE FROM IMP.Customers;
INSERT INTO IMP.Customers (CustomerID, CompanyName, City, Country, CreditLimit, CustomerSince) VALUES
    ('COPKE', 'Copper Kettle Canteens', 'Leeds', 'UK', 7500, '2019-04-02'),
    ('DREIL', 'Drei Linden Feinkost', 'Eupen', 'Belgium', 8000, '2025-03-04'),
    ('FAROL', 'Farol Mercearias', 'Porto', 'Portugal', 2500, '2023-01-30');

-- One carrier replaces another.
DELETE FROM IMP.Shippers;
INSERT INTO IMP.Shippers (ShipperID, CompanyName) VALUES
    (1, 'Grey Goose Freight'),
    (3, 'Night Rail Cargo');

-- Order 502 has shipped, with five more bottles of cordial. Two orders are new.
DELETE FROM IMP.Orders;
INSERT INTO IMP.Orders (OrderID, CustomerID, OrderDate, ShippedDate, ShipVia, Freight) VALUES
    (502, 'COPKE', '2025-03-03', '2025-03-04', 1, 22.50),
    (503, 'DREIL', '2025-03-04', NULL, 3, 9.00),
    (504, 'FAROL', '2025-03-04', NULL, 1, 31.00);

DELETE FROM IMP.OrderDetails;
INSERT INTO IMP.OrderDetails (OrderID, ProductID, UnitPrice, Quantity, Discount) VALUES
    (502, 2, 8.00, 25, 0.10),
    (503, 1, 13.00, 4, 0),
    (504, 4, 5.25, 12, 0.50);
